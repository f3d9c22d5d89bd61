executable('matmul', 'matmul.c', embed_glsl.process('multiply.comp'),
  include_directories: include_directories('../../include'),
  dependencies: vulkan_gpu,
)
