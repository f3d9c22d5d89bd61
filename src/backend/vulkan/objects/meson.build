preload_sources += files('blocks.c', 'clock.c', 'device.c', 'labels.c', 'physical_device.c',
  'pipelines.c', 'recording.c', 'support.c')
