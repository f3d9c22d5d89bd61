subdir('base')
subdir('core')
subdir('report')

preload_sources = []
preload_dependencies = [core, report]
# nodelete: the Vulkan loader closes its layers. Bsymbolic: a hook's address must be our own.
preload_link_args = ['-Wl,-z,nodelete', '-Wl,-Bsymbolic', '-Wl,--exclude-libs,ALL']

subdir('backend/symbols')
subdir('backend/attribution')
subdir('backend/cpu')
subdir('backend/cuda')
subdir('backend/vulkan')
subdir('output')
subdir('interpose')

subdir('cli')
