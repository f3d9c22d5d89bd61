cuda_test_includes = include_directories('.', '../../include')

subdir('clock')
subdir('cupti')
subdir('driver')

# link_with would add a run path, and the fake would then stand in for a real driver.
links_any_libcuda = {
  'link_args': ['-L' + meson.current_build_dir() / 'driver', '-Wl,--no-as-needed,-l:libcuda.so.1'],
  'link_depends': fake_cuda,
}

subdir('programs')
subdir('neighbours')

executable('hash_image', 'hash_image.c', '../../src/backend/cuda/code/image.c', dependencies: core)
test('provenance',
  executable('test_provenance', 'test_provenance.c', '../../src/backend/cuda/code/provenance.c',
    dependencies: [core, check],
  ),
  suite: 'cuda',
)
