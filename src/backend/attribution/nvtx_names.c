#include "backend/attribution/nvtx_names.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/live/scopes.h"
#include "core/model/notes.h"
#include "core/model/options.h"
#include "core/model/scope_name.h"

#include <stdlib.h>

/* Far more than the siblings that stay apart, since a string may be used under any parent. */
enum { STRINGS_PER_PATTERN = 4096 };

const char *kt_nvtx_narrow(struct kt_nvtx_text *text, const wchar_t *wide)
{
    char *end = text->bytes;
    for (; wide && *wide && end <= text->bytes + KT_MAX_SCOPE_NAME_BYTES; wide++) {
        uint32_t code = (uint32_t)*wide <= 0x10ffff ? (uint32_t)*wide : 0xfffd;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
        while (more--)
            *end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *end = '\0';
    return text->bytes;
}

static struct kt_map strings;

static const char *keep_string(const char *string, size_t bytes)
{
    static atomic_size_t count;

    uint64_t hash = kt_hash(string, bytes, 0);
    char *copy = kt_map_get(&strings, hash);
    if (copy)
        return copy;
    if (count++ >= KT_MAX_SCOPES) {
        kt_note_lasting("scope-limit",
                        "Scopes and tags past the first 131,072 share the scope <other>.");
        return "<other>";
    }
    copy = strndup(string, bytes);
    if (copy && kt_map_put(&strings, hash, copy))
        return copy;
    free(copy);
    kt_note_no_memory();
    return "<other>";
}

/* Counts one more string of the pattern. Threads that race may miss a few, which does no harm. */
static bool has_room_for(const char *pattern)
{
    static struct kt_map counts;
    static atomic_size_t patterns;

    uint64_t hash = kt_hash_text(pattern, 0);
    uintptr_t count = (uintptr_t)kt_map_get(&counts, hash);
    if (count >= STRINGS_PER_PATTERN && count >= kt_settings()->fold_above)
        return false;
    if (count || patterns++ < KT_MAX_SCOPES)
        kt_map_put(&counts, hash, (void *)(count + 1));
    return true;
}

const char *kt_nvtx_register(const char *string)
{
    bool folds = kt_settings()->fold_above;
    size_t bytes = strnlen(string, KT_MAX_SCOPE_NAME_BYTES + 1);
    size_t operator_bytes = folds ? kt_scope_name_bytes(string) : bytes;
    struct kt_scope_name pattern;

    bytes = operator_bytes < bytes ? operator_bytes : bytes;
    if (!folds || kt_map_get(&strings, kt_hash(string, bytes, 0)) ||
        !kt_scope_pattern(&pattern, string, bytes) || has_room_for(pattern.text))
        return keep_string(string, bytes);
    kt_scope_declare_folded(pattern.text);
    return keep_string(pattern.text, strlen(pattern.text));
}

void kt_nvtx_note_taken(void)
{
    kt_note_lasting("nvtx-taken", "Another tool holds " KT_NVTX_VARIABLE ", so NVTX ranges are not "
                                  "scopes in this report.");
}
