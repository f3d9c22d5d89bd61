player_code = [files('drawing.c', 'host_clock.c', 'images.c', 'queues.c', 'rays.c', 'recording.c',
                     'script.c', 'world.c'),
               embed_glsl.process('count.comp', 'paint.vert', 'tint.frag'),
               embed_glsl.process('cast.rgen', extra_args: ['--target-env', 'vulkan1.2'])]
player_loader = dependency('vulkan')
player_headers = player_loader.partial_dependency(compile_args: true, includes: true)

executable('player', player_code, include_directories: includes, export_dynamic: true,
  dependencies: [player_headers, dependency('threads')])
executable('player_linked', player_code, include_directories: includes, export_dynamic: true,
  dependencies: [player_loader, dependency('threads')], c_args: '-DLINKED')

shared_module('fake_layer', 'fake_gpu.c', 'fake_layer.c', include_directories: includes,
  dependencies: player_headers, gnu_symbol_visibility: 'hidden')
configure_file(input: 'fake_layer.json', output: 'fake_layer.json', copy: true)
