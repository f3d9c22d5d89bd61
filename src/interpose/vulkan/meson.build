preload_sources += files(
  'command_hooks.c',
  'compiler_hooks.c',
  'device_hooks.c',
  'layer.c',
  'manifest.c',
  'queue_hooks.c',
  'work_hooks.c',
)
