unsanitized = ['b_sanitize=none', 'b_coverage=false']

upper_layer = shared_library('upper_layer', 'layer.c', c_args: '-DDIGIT=1')
shared_library('lower_layer', 'layer.c', c_args: '-DDIGIT=2')
executable('probe', 'probe.c', link_with: upper_layer)
shared_library('plugin', 'plugin.c')
shared_library('cuda_plugin', 'plugin.c', kwargs: links_any_libcuda)

foreach hook : ['dlsym_hook', 'launch_hook', 'limiter', 'malloc_hook']
  shared_library(hook, hook + '.c',
    include_directories: cuda_test_includes,
    override_options: unsanitized,
  )
endforeach

# Plugins that hold the scenarios, and their hosts.
executable('host', 'host.c')
executable('host_with_gprof', 'host.c',
  c_args: '-pg',
  link_args: ['-pg', '-rdynamic'],
  override_options: unsanitized,
)
shared_library('opener', 'opener.c', link_args: '-Wl,--enable-new-dtags,-rpath,$ORIGIN')
shared_library('opens_driver', '../programs/look_up.c', 'early.c', dependencies: scenario_code)
shared_library('links_driver', 'linked_routes.c', 'early.c',
  dependencies: scenario_code,
  kwargs: links_any_libcuda,
)
calls_driver = shared_library('calls_driver', 'linked_routes.c', 'early.c',
  c_args: '-DCALLS',
  dependencies: scenario_code,
  kwargs: links_any_libcuda,
)
shared_library('needs_caller', 'plugin.c',
  link_args: ['-Wl,--no-as-needed,-rpath,$ORIGIN', calls_driver.full_path()],
  link_depends: calls_driver,
)
stub = shared_library('stub', 'stub.c', include_directories: cuda_test_includes)
shared_library('links_stub', 'stub_routes.c', dependencies: scenario_code, link_with: stub)
shared_library('holds_stub', 'stub_routes.c', 'stub.c', dependencies: scenario_code)
