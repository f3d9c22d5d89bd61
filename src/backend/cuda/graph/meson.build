preload_sources += files('graph.c', 'replay.c', 'summary.c', 'topology.c', 'twin.c')
