check = dependency('check')
fuzz_targets = {} # See fuzz/meson.build.

wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'aligned_alloc', 'strdup', 'strndup',
                'asprintf', 'vasprintf', 'open_memstream', 'fopencookie', 'mmap64',
                'pthread_create']
  wrapped += '-Wl,--wrap=' + name
endforeach
failing_allocator = declare_dependency(sources: files('failing.c'), link_args: wrapped)

subdir('core')
subdir('report')
subdir('cuda')
subdir('vulkan')
subdir('process')
subdir('python')
subdir('annotate')
subdir('cli')
subdir('fuzz')
