shared_library('torch_cpu', 'torch_functions.c', override_options: ['b_lto=false'])
executable('embed', 'embed.c', dependencies: cc.find_library('dl'))
shared_library('future_python', 'future_python.c')
shared_library('no_readv', 'no_readv.c')
shared_library('one_dispatch', '../process/one_dispatch.c',
  embed_glsl.process('../process/increment.comp'),
  dependencies: vulkan_gpu,
)

test('operators', executable('test_operators',
  'test_operators.c', '../../src/backend/attribution/origins/operators.c',
  dependencies: [check, core],
))
