"""Two functions launch one kernel, one for three times as long."""

import random
import sys

import cuda

KERNEL, launch = cuda.kernel("spin"), cuda.driver.cuLaunchKernel


def short():
    launch(KERNEL, 1, 1, 1, 1, 1, 1, 0, None, cuda.parameters(200), None)  # short


def long():
    launch(KERNEL, 1, 1, 1, 1, 1, 1, 0, None, cuda.parameters(600), None)  # long


random.seed(1)
for _ in range(int(sys.argv[1])):
    for function in random.sample([short, long], 2):
        function()
    cuda.wait()
