preload_sources += files(
  'command_hooks.c',
  'compiler_hooks.c',
  'device_hooks.c',
  'layer.c',
  'manifest.c',
  'operation_hooks.c',
  'pass_hooks.c',
  'queue_hooks.c',
  'resource_hooks.c',
  'work_hooks.c',
)
