/* The route of a program that is linked to the driver. */
#include "api/cupti.h"
#include "programs/program.h"

/* The linker drops a library that only weak references name. */
__attribute__((used)) static int (*const keeps_cupti)(int) = cuptiActivityEnable;

/* Weak, so that it starts with a driver that lacks some. */
#define FUNCTION(name, revision, version, parameters) \
    __attribute__((weak)) CUresult name##revision parameters;
#define STREAMED(name, revision, version, suffix, parameters) \
    __attribute__((weak)) CUresult name##revision parameters, name##revision##suffix parameters;
#include "api/functions.inc"

bool driver_open(const char *route, bool per_thread)
{
#define FUNCTION(name, revision, version, parameters) driver.name##revision = name##revision;
#define STREAMED(name, revision, version, suffix, parameters) \
    driver.name##revision = per_thread ? name##revision##suffix : name##revision;
#include "api/functions.inc"
    return strcmp(route, "link") == 0;
}
