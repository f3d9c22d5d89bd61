preload_sources += files(
  'graph_hooks.c',
  'launch_hooks.c',
  'lifetime_hooks.c',
  'lookup.c',
  'wait_hooks.c',
)

# Taken as objects, since the linker exports nothing from an archive.
dlsym_hook = static_library('ktrace_dlsym', 'dlsym.c',
  include_directories: includes,
  c_args: '-fno-sanitize=all',
  gnu_symbol_visibility: 'hidden',
  build_by_default: false,
)
preload_objects = [dlsym_hook.extract_all_objects(recursive: false)]
preload_link_args += '-Wl,-z,start-stop-visibility=hidden' # Or the table's bounds are exported.
