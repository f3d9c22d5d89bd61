report_sources += files('details.c', 'layout.c', 'sections.c', 'text.c', 'tree.c')
