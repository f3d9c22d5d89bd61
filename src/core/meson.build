core_sources = base_sources
subdir('model')
subdir('sampling')
subdir('live')

core_library = static_library('ktrace_core', core_sources,
  include_directories: includes,
  dependencies: [libm, xxhash],
  gnu_symbol_visibility: 'hidden',
)
core = declare_dependency(link_with: core_library, include_directories: includes,
  dependencies: [libm, xxhash])
