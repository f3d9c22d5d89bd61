if get_option('b_coverage')
  preload_sources += files('coverage.c')
  preload_link_args += '-Wl,--wrap=__gcov_exit,--wrap=kt_writer_finish'
endif

# The whole library once more, with a backend that needs no GPU and allocations that can fail.
shared_library('ktrace_probe', preload_sources, 'probe.c',
  objects: preload_objects,
  dependencies: preload_dependencies + failing_allocator,
  link_args: preload_link_args,
  gnu_symbol_visibility: 'hidden',
)

executable('subject', 'subject.c', link_with: shared_library('late', 'late.c'))
executable('one_dispatch', 'one_dispatch.c', embed_glsl.process('increment.comp'),
  dependencies: vulkan_gpu,
)
shared_library('neighbour', 'neighbour.c', override_options: ['b_sanitize=none'])
shared_library('slow_disk', 'slow_disk.c', override_options: ['b_sanitize=none'])
shared_module('node_addon', 'node_addon.c', override_options: ['b_sanitize=none'])

small_stack = declare_dependency(sources: 'small_stack.c', dependencies: dependency('threads'))
small_main = declare_dependency(sources: 'small_main.c', dependencies: small_stack,
  link_args: '-Wl,--wrap=main',
)
executable('small_api', 'api_calls.c', include_directories: includes, dependencies: small_main)
executable('small_scenarios', '../cuda/programs/look_up.c',
  dependencies: [scenario_code, small_main],
)
executable('small_dispatch', 'small_dispatch.c', embed_glsl.process('increment.comp'),
  dependencies: [vulkan_gpu, small_stack],
)

fuzz_targets += {'pattern': {
  'sources': files('fuzz_pattern.c') + pattern_source,
  'dependencies': [core],
  'seeds': meson.current_source_dir() / 'seeds',
}}
