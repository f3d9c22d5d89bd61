project('ktrace', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DKT_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wformat=2', '-Wno-format-nonliteral', '-Wno-missing-field-initializers',
  language: 'c',
)

includes = include_directories('src', 'include')
libm = cc.find_library('m')
json_c = dependency('json-c', static: true)
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)

subdir('src')
subdir('examples')
if get_option('tests')
  subdir('tests')
  subdir('bench')
endif

# A counted launch crosses a dozen small functions in core and the backend. Inlining them across
# files halves its cost, so the library is optimised whole, with its own copy of core.
whole_program = cc.get_id() == 'gcc' and get_option('b_sanitize') == 'none' \
  and not get_option('b_coverage') and get_option('optimization') != '0'
lto = whole_program ? ['-flto=auto'] : []

# Built here so that they land at the top of the build folder.
libktrace = shared_library('ktrace', preload_sources, whole_program ? core_sources : [],
  c_args: lto,
  objects: preload_objects,
  dependencies: preload_dependencies,
  link_args: preload_link_args + lto,
  gnu_symbol_visibility: 'hidden',
  install: true,
)
ktrace = executable('ktrace', cli_sources, dependencies: cli_dependencies, install: true)

subdir('packaging')
