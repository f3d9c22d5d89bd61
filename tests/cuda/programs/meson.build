scenario_code = declare_dependency(
  link_whole: static_library('scenarios',
    'builds.c', 'copies.c', 'crowding.c', 'step_mix.c',
    'faults.c', 'hangs.c',
    'contexts.c', 'graphs.c', 'hazards.c', 'held.c', 'kernels.c', 'launches.c', 'main.c',
    'memory.c', 'model.c', 'overlap.c', 'ptx.c', 'stalls.c', 'tuners.c', 'updates.c',
    include_directories: cuda_test_includes,
  ),
  include_directories: cuda_test_includes,
  dependencies: dependency('threads'),
)

executable('scenarios', 'look_up.c', dependencies: scenario_code)
executable('scenarios_linked', 'link.c',
  dependencies: scenario_code,
  link_with: stand_in_cupti,
  kwargs: links_any_libcuda,
)
executable('both_apis', 'both_apis.c', 'look_up.c', embed_glsl.process('idle.comp'),
  dependencies: [scenario_code, vulkan_gpu],
)
