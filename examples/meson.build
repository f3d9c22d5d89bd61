subdir('cuda')
subdir('vulkan')
subdir('matmul')
