cuda_test_includes = include_directories('.')

subdir('driver')
