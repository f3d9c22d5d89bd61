# Taken as objects, since the linker exports nothing from an archive.
dlsym_hook = static_library('ktrace_dlsym', 'dlsym.c', 'next_dlsym.c',
  include_directories: includes,
  c_args: '-fno-sanitize=all',
  gnu_symbol_visibility: 'hidden',
  build_by_default: false,
)
preload_objects = [dlsym_hook.extract_all_objects(recursive: false)]
preload_sources += files('deepbind.c', 'lookup.c', 'rebind.c')

subdir('process')
subdir('annotate')
subdir('cuda')
subdir('vulkan')
