base_sources = files('map.c', 'message.c', 'parse.c', 'thread.c', 'xdg.c')
