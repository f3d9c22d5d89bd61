executable('mix-cuda', 'main.c', 'cuda.c', dependencies: cc.find_library('dl'))
executable('mix-vulkan', 'main.c', 'vulkan.c', embed_glsl.process('update.comp'),
  dependencies: vulkan_gpu,
)
executable('mix-fake', 'main.c', 'fake.c', dependencies: fake_gpu)
