/* The signature of cuLaunchKernel, for those who wrap it. */
#pragma once

#define LAUNCH_PARAMETERS                                                                     \
    CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,           \
        void **arguments, void **extra
#define LAUNCH_ARGUMENTS                                                                          \
    function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, arguments, \
        extra
