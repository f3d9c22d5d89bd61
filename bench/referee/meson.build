# The referees share no code with src/.
shared_module('count_layer',
  'count_layer/commands.c', 'count_layer/loader.c', 'count_layer/pipelines.c',
  'count_layer/records.c',
  dependencies: [dependency('threads'),
                 dependency('vulkan').partial_dependency(compile_args: true, includes: true)],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,nodelete',
)
configure_file(input: 'count_layer/manifest.json', output: 'count_layer.json', copy: true)

# The toolkit is where nvcc is. NVIDIA's installers put CUPTI either beside the rest or in extras/.
referee_nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
if referee_nvcc.found()
  toolkit = import('fs').parent(import('fs').parent(referee_nvcc.full_path()))
  cupti_flags = ['-isystem', toolkit / 'include', '-isystem', toolkit / 'extras/CUPTI/include']
  cupti = cc.find_library('cupti', required: false,
    dirs: [toolkit / 'lib64', toolkit / 'extras/CUPTI/lib64'])
  if cupti.found() and cc.has_header('cupti.h', args: cupti_flags)
    shared_module('cupti_referee', 'cupti.c',
      c_args: cupti_flags, dependencies: [cupti, dependency('threads')])
    shared_module('fake_cupti', '../../tests/bench/fake_cupti.c', c_args: cupti_flags)
  endif
endif
