# For any small Vulkan program: `vulkan_gpu` provides gpu.h, and `embed_glsl.process('NAME.comp')`
# makes NAME.h, which defines the array NAME_spirv. Both are disablers where their tools are missing.
vulkan_gpu = disabler()
embed_glsl = disabler()

example_loader = dependency('vulkan', required: false)
example_glslang = find_program('glslangValidator', 'glslang', required: false)
if not example_loader.found() or not example_glslang.found()
  subdir_done()
endif

vulkan_gpu = declare_dependency(
  link_with: static_library('gpu', 'gpu.c', dependencies: example_loader),
  include_directories: include_directories('.'),
  dependencies: example_loader,
)
embed_glsl = generator(example_glslang,
  output: '@BASENAME@.h',
  depfile: '@BASENAME@.d',
  arguments: ['--quiet', '-V', '--vn', '@BASENAME@_spirv', '--depfile', '@DEPFILE@',
              '@EXTRA_ARGS@', '-o', '@OUTPUT@', '@INPUT@'],
)

executable('edges', 'edges.c',
  embed_glsl.process('shaders/grayscale.comp', 'shaders/median.comp', 'shaders/blur.comp',
                     'shaders/sobel.comp', 'shaders/threshold.comp'),
  dependencies: [vulkan_gpu, libm],
)
