example_nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
if example_nvcc.found()
  # Built only with the tests, or by name: an nvcc that fails must not stop a plain build.
  custom_target('heat',
    input: 'heat.cu',
    output: 'heat',
    command: [example_nvcc, '-O2', '-arch=sm_75', '-o', '@OUTPUT@', '@INPUT@'],
    build_by_default: get_option('tests'),
  )
endif
