/* Hashes the code in what a program loads, to tell apart the builds of one kernel. Paths and line
 * tables are left out where the format allows, so that the same code hashes the same in every run.
 * The hash is 0 for a large image, and for what the CUDA runtime compiled into the program. */
#pragma once

#include <stdint.h>

/* For a cubin, a fatbin or PTX that the driver has accepted, since its length is in its header. */
uint64_t kt_image_hash(const void *image);

uint64_t kt_image_file_hash(const char *path);
