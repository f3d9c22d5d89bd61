if get_option('b_coverage')
  preload_sources += files('coverage.c')
  preload_link_args += '-Wl,--wrap=__gcov_exit,--wrap=kt_reporter_finish'
endif

# The whole library once more, with a backend that needs no GPU and allocations that can fail.
wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'aligned_alloc', 'strdup', 'strndup',
                'asprintf', 'vasprintf', 'open_memstream', 'fopencookie', 'mmap64',
                'pthread_create']
  wrapped += '-Wl,--wrap=' + name
endforeach
shared_library('ktrace_probe', preload_sources, 'probe.c', '../failing.c',
  objects: preload_objects,
  dependencies: preload_dependencies,
  link_args: preload_link_args + wrapped,
  gnu_symbol_visibility: 'hidden',
)

executable('subject', 'subject.c', link_with: shared_library('late', 'late.c'))
executable('one_dispatch', 'one_dispatch.c', embed_glsl.process('increment.comp'),
  dependencies: vulkan_gpu,
)
shared_library('neighbour', 'neighbour.c', override_options: ['b_sanitize=none'])

fuzz_targets += {'pattern': {
  'sources': files('fuzz_pattern.c') + pattern_source,
  'dependencies': [core],
  'seeds': meson.current_source_dir() / 'seeds',
}}
