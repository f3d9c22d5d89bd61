report_sources += files('read_member.c', 'section.c', 'write_member.c')
