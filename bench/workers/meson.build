serve = declare_dependency(
  link_with: static_library('serve', 'serve.c'),
  dependencies: cc.find_library('dl'),
)

shared_module('llama_worker', 'llama.c', dependencies: serve)
executable('spawns', 'spawns.c', dependencies: serve)
executable('dispatches', 'dispatches.c', embed_glsl.process('spin.comp'),
  dependencies: [serve, vulkan_gpu],
  export_dynamic: true,
)
executable('launches', 'launches.c',
  include_directories: cuda_test_includes,
  link_with: fake_cuda,
  dependencies: [serve, dependency('threads')],
)
