player_code = [files('host_clock.c', 'queues.c', 'recording.c', 'script.c', 'world.c'),
               embed_glsl.process('count.comp')]
player_loader = dependency('vulkan')
player_headers = player_loader.partial_dependency(compile_args: true, includes: true)

executable('player', player_code, include_directories: includes, export_dynamic: true,
  dependencies: [player_headers, dependency('threads')])
executable('player_linked', player_code, include_directories: includes, export_dynamic: true,
  dependencies: [player_loader, dependency('threads')], c_args: '-DLINKED')

shared_module('fake_layer', 'fake_gpu.c', 'fake_layer.c', include_directories: includes,
  dependencies: player_headers, gnu_symbol_visibility: 'hidden')
configure_file(input: 'fake_layer.json', output: 'fake_layer.json', copy: true)
