/* As libcuda.so.1 or libvulkan.so.1, it fails in the way that $SICKNESS names. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has(const char *sickness)
{
    const char *chosen = getenv("SICKNESS");
    return chosen && strcmp(chosen, sickness) == 0;
}

__attribute__((constructor)) static void fall_ill(void)
{
    if (has("crash"))
        abort();
    if (has("exit"))
        exit(0);
    while (has("hang"))
        pause();
}

int cuInit(unsigned flags)
{
    (void)flags;
    return has("mismatch") ? 803 : 0;
}

int cuGetErrorString(int result, const char **text)
{
    (void)result;
    *text = "unsupported display driver";
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 12040;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int bytes, int device)
{
    snprintf(name, (size_t)bytes, "Old\033GPU %d", device);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute + device;
    return 0;
}
