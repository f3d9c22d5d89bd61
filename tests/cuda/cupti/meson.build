stand_in_cupti = shared_library('cupti', 'stand_in.c',
  include_directories: cuda_test_includes,
  soversion: '13',
)
