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
executable('draws', 'draws.c', embed_glsl.process('place.vert', 'shade.frag'),
  dependencies: [serve, vulkan_gpu],
)

fake_gpu = declare_dependency(
  include_directories: [cuda_test_includes, includes],
  link_with: [static_library('fake_gpu', 'fake_gpu.c', include_directories: cuda_test_includes),
              fake_cuda],
  dependencies: [cc.find_library('dl'), dependency('threads')],
)
executable('launches', 'launches.c', dependencies: [serve, fake_gpu])
executable('soak', 'soak.c', dependencies: fake_gpu)
executable('stalls', 'stalls.c', dependencies: fake_gpu)
