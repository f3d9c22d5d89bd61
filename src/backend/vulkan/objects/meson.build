preload_sources += files('blocks.c', 'clock.c', 'device.c', 'formats.c', 'labels.c',
  'physical_device.c', 'pipelines.c', 'queues.c', 'recording.c', 'resources.c', 'support.c',
  'targets.c')
