play_common = static_library('play', 'play.c', 'play_cuda.c', 'play_vulkan.c',
  include_directories: includes,
  dependencies: vulkan_gpu,
)
play_dependencies = [vulkan_gpu, cc.find_library('dl'), dependency('threads')]
executable('play', 'play_nvtx.c',
  include_directories: includes,
  link_with: play_common,
  dependencies: play_dependencies,
)

nvtx_folder = ['-isystem', '/usr/local/cuda/include']
if cc.has_header('nvtx3/nvToolsExtPayload.h', args: nvtx_folder)
  executable('play_real_nvtx', 'play_nvtx.c',
    c_args: nvtx_folder + ['-DREAL_NVTX'],
    include_directories: includes,
    link_with: play_common,
    dependencies: play_dependencies,
  )
endif

test('shaders', executable('test_shaders', 'test_shaders.c', naming_sources, symbol_sources,
  '../../src/backend/vulkan/objects/pipelines.c', '../../src/backend/vulkan/objects/support.c',
  dependencies: [core, check, iberty,
                 dependency('vulkan').partial_dependency(compile_args: true, includes: true)],
), suite: 'annotate', timeout: 120)

fuzz_targets += {'spirv': {
  'sources': files('fuzz_spirv.c', '../../src/backend/vulkan/naming/spirv.c'),
  'dependencies': [core],
  'seeds': meson.current_source_dir() / 'seeds',
}}
