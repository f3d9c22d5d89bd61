shared_library('torch_cpu', 'torch_functions.c', override_options: ['b_lto=false'])
executable('embed', 'embed.c', dependencies: dependency('dl'))
shared_library('future_python', 'future_python.c')

test('operators', executable('test_operators',
  'test_operators.c', '../../src/backend/attribution/origins/operators.c',
  dependencies: [check, core],
))
