report_sources += files('read_members.c', 'write_members.c')
