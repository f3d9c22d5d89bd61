shared_library('cuda', kwargs: fake_cuda_builds['12020'])
