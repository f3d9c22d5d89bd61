/* Sees the name under which a program that links shaderc compiles each shader. A compile takes
 * milliseconds, so each call looks its own target up. */
#include "interpose/vulkan/compiler_hooks.h"

#include "backend/vulkan/naming/compiled.h"
#include "interpose/lookup.h"

#include <dlfcn.h>
#include <string.h>

#define COMPILE "shaderc_compile_into_spv"

KT_EXPORT void *shaderc_compile_into_spv(void *compiler, const char *source, size_t source_bytes,
                                         int kind, const char *file, const char *entry_point,
                                         void *options);

static void *linked_compile(const void *caller)
{
    KT_KEEP_ERRNO;
    void *found = kt_lookup_past_ktrace(NULL, COMPILE);
    if (!found)
        found = kt_lookup_in_caller(caller, COMPILE);
    if (!found)
        found = kt_lookup_anywhere(COMPILE);
    dlerror();
    return found;
}

static void remember(const void *compile, void *result, const char *file)
{
    KT_KEEP_ERRNO;
    const char *(*code_of)(void *) = kt_lookup_in_caller(compile, "shaderc_result_get_bytes");
    size_t (*bytes_of)(void *) = kt_lookup_in_caller(compile, "shaderc_result_get_length");
    dlerror();
    if (code_of && bytes_of)
        kt_compiled_add(file, code_of(result), bytes_of(result));
}

void *shaderc_compile_into_spv(void *compiler, const char *source, size_t source_bytes, int kind,
                               const char *file, const char *entry_point, void *options)
{
    __typeof__(shaderc_compile_into_spv) *compile = linked_compile(__builtin_return_address(0));
    void *result =
        compile ? compile(compiler, source, source_bytes, kind, file, entry_point, options) : NULL;
    if (result && file)
        remember(compile, result, file);
    return result;
}

kt_dlsym_function *kt_dlsym_for_shaderc(void *library, const char *symbol, const void *caller)
{
    KT_KEEP_ERRNO;
    return strcmp(symbol, COMPILE) == 0 && kt_lookup_finds_only_ktrace(library, symbol, caller)
               ? kt_lookup_past_ktrace
               : NULL;
}
