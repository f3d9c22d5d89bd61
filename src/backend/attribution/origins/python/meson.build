preload_sources += files(
  'autograd.c', 'files.c', 'frames.c', 'memory.c', 'places.c', 'runtime.c', 'stacks.c',
)
