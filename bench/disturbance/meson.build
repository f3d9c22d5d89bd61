disturbance_nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
if not disturbance_nvcc.found()
  subdir_done()
endif

# Green contexts' streams came with CUDA 12.5.
toolkit = import('fs').parent(import('fs').parent(disturbance_nvcc.full_path()))
if not cc.has_header_symbol('cuda.h', 'cuGreenCtxStreamCreate',
                            args: ['-isystem', toolkit / 'include'])
  subdir_done()
endif

# Newer GPUs compile the PTX.
nvcc_command = [disturbance_nvcc, '-O2', '-arch=compute_75', '-code=sm_75,sm_80,sm_90,compute_75',
                '-o', '@OUTPUT@', '@INPUT@']
custom_target('disturbed',
  input: ['contexts.cu', 'main.cu', 'memory.cu', 'queues.cu', 'tune.cu'],
  depend_files: 'disturbed.h',
  output: 'disturbed',
  command: [nvcc_command, '-lcuda'],
  build_by_default: true,
)
foreach variant : ['0', '1']
  custom_target('variant' + variant,
    input: 'variant.cu',
    output: 'variant@0@.fatbin'.format(variant),
    command: [nvcc_command, '-fatbin', '-DSLOW=' + variant],
    build_by_default: true,
  )
endforeach
