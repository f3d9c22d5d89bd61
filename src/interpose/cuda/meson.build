preload_sources += files(
  'code_hooks.c',
  'command_hooks.c',
  'copy_hooks.c',
  'cupti_hooks.c',
  'graph_hooks.c',
  'hook.c',
  'hook_table.c',
  'launch_hooks.c',
  'lifetime_hooks.c',
  'memory_hooks.c',
  'redirect.c',
  'wait_hooks.c',
)
preload_link_args += '-Wl,-z,start-stop-visibility=hidden' # Or the table's bounds are exported.
