preload_sources += files(
  'graph.c',
  'pairing.c',
  'replay.c',
  'stamping.c',
  'summary.c',
  'topology.c',
  'twin.c',
  'twin_cache.c',
)
