/* cuGetProcAddress: one name stands for several functions, by version and by stream flag. */
#include "driver/fake.h"

#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define FUNCTION(name, revision, version, parameters) \
    CUresult exported_##name##revision parameters __asm__(#name #revision);
#define STREAMED(name, revision, version, suffix, parameters) \
    FUNCTION(name, revision, version, parameters)             \
    FUNCTION(name, revision##suffix, version, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */
#include "api/functions.inc"

static const struct entry {
    const char *name;
    int version;
    void *function, *per_thread_function;
} entries[] = {
#define FUNCTION(name, revision, version, parameters) \
    {#name, version, exported_##name##revision, exported_##name##revision},
#define STREAMED(name, revision, version, suffix, parameters) \
    {#name, version, exported_##name##revision, exported_##name##revision##suffix},
#include "api/functions.inc"
};

static CUdriverProcAddressQueryResult look_up(const char *name, void **function, int version,
                                              cuuint64_t flags)
{
    CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    *function = NULL;
    /* The revisions of a name are listed oldest first. */
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        const struct entry *entry = &entries[i];
        if (entry->version > driver_version || strcmp(entry->name, name) != 0)
            continue;
        status = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (entry->version <= version)
            *function = per_thread ? entry->per_thread_function : entry->function;
    }
    return *function ? CU_GET_PROC_ADDRESS_SUCCESS : status;
}

static bool is_valid(const char *name, void **function, int version, cuuint64_t flags)
{
    return name && function && version <= driver_version &&
           flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    if (!is_valid(name, function, version, flags))
        return CUDA_ERROR_INVALID_VALUE;
    return look_up(name, function, version, flags) ? CUDA_ERROR_NOT_FOUND : CUDA_SUCCESS;
}

/* This form succeeds for an unknown name too, and leaves NULL. */
CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    if (!is_valid(name, function, version, flags))
        return CUDA_ERROR_INVALID_VALUE;
    CUdriverProcAddressQueryResult found = look_up(name, function, version, flags);
    if (status)
        *status = found;
    return CUDA_SUCCESS;
}
