preload_sources += files(
  'copy.c',
  'transfer.c',
)
