/* The driver API, for a program that links libcuda.so.1 and for the fake one. */
#pragma once

#include "api/types.h"

#define FUNCTION(name, revision, version, parameters) CUresult name##revision parameters;
#define STREAMED(name, revision, version, suffix, parameters) \
    CUresult name##revision parameters;                       \
    CUresult name##revision##suffix parameters;
#include "api/functions.inc"
