preload_sources += files(
  'capture.c',
  'graph.c',
  'pairing.c',
  'replay.c',
  'stamping.c',
  'summary.c',
  'topology.c',
  'twin.c',
  'twin_cache.c',
)
