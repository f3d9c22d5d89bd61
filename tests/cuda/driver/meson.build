print_entries = executable('print_entries', 'print_entries.c',
  include_directories: cuda_test_includes,
)
fake_cuda_code = static_library('fake_cuda',
  files(
    'allocate.c', 'call.c', 'capture.c', 'clock.c', 'command.c', 'content.c', 'context.c',
    'copy.c',
    'device.c', 'effect.c', 'engine.c', 'event.c', 'executable.c', 'footprint.c', 'graph.c',
    'green.c', 'launch.c', 'load.c', 'lookup.c', 'memory.c', 'module.c', 'node.c', 'objects.c',
    'queue.c', 'replay.c', 'stamp.c', 'stream.c', 'trigger.c', 'update.c',
  ),
  custom_target('fake-cuda-entries', output: 'entries.c', command: print_entries, capture: true),
  include_directories: cuda_test_includes,
  c_args: '-fno-semantic-interposition',
  pic: true,
)
print_exports = executable('print_exports', 'print_exports.c',
  include_directories: cuda_test_includes,
)

fake_cuda_builds = {}
foreach version : ['13000', '12020', '11040']
  exports = custom_target('exports-' + version,
    output: 'exports-@0@.map'.format(version),
    command: [print_exports, version],
    capture: true,
  )
  # Bsymbolic: like the real driver, it hands out its own functions, not a preloaded library's.
  fake_cuda_builds += {version: {
    'sources': files('version.c'),
    'c_args': '-DDRIVER_VERSION=' + version,
    'include_directories': cuda_test_includes,
    'link_whole': fake_cuda_code,
    'link_args': ['-Wl,-Bsymbolic', '-Wl,-z,nodelete', '-Wl,--version-script=' + exports.full_path()],
    'link_depends': exports,
    'dependencies': dependency('threads'),
    'soversion': '1',
  }}
endforeach

fake_cuda = shared_library('cuda', kwargs: fake_cuda_builds['13000'])
subdir('12.2')
subdir('11.4')
