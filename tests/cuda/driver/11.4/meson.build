shared_library('cuda', kwargs: fake_cuda_builds['11040'])
