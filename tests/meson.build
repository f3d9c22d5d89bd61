check = dependency('check')
fuzz_targets = {} # See fuzz/meson.build.

subdir('core')
subdir('report')
subdir('cuda')
subdir('vulkan')
subdir('process')
subdir('annotate')
subdir('cli')
subdir('fuzz')
