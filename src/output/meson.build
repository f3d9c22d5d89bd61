pattern_source = files('pattern.c')
preload_sources += pattern_source + files('command_line.c', 'file_lock.c', 'file_set.c',
  'identity.c', 'old_reports.c', 'publish.c', 'requests.c', 'save_shaders.c', 'worker.c',
  'writer_thread.c')
