preload_sources += files(
  'backward.c', 'describe.c', 'memo.c', 'native.c', 'operators.c', 'origin.c', 'pauses.c',
  'registry.c', 'table.c',
)
subdir('python')
