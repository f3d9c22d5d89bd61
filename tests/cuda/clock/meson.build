shared_library('virtual_clock', 'virtual_clock.c', include_directories: cuda_test_includes)
