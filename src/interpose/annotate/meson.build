preload_sources += files('api.c', 'nvtx.c')
install_headers(meson.project_source_root() / 'include' / 'ktrace.h')
