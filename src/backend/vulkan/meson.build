preload_dependencies += dependency('vulkan').partial_dependency(compile_args: true, includes: true)
preload_sources += files('lifetime.c')

# Each folder may include only those above it.
subdir('naming')
subdir('objects')
subdir('resolve')
subdir('record')
