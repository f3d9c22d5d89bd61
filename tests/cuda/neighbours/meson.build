unsanitized = ['b_sanitize=none', 'b_coverage=false']

upper_layer = shared_library('upper_layer', 'layer.c', c_args: '-DDIGIT=1')
shared_library('lower_layer', 'layer.c', c_args: '-DDIGIT=2')
executable('probe', 'probe.c', link_with: upper_layer)
shared_library('plugin', 'plugin.c')
shared_library('cuda_plugin', 'plugin.c', kwargs: links_any_libcuda)

foreach hook : ['dlsym_hook', 'launch_hook', 'malloc_hook']
  shared_library(hook, hook + '.c',
    include_directories: cuda_test_includes,
    override_options: unsanitized,
  )
endforeach
