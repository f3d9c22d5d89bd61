#include "backend/attribution/nvtx_names.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/model/notes.h"

#include <stdlib.h>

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

const char *kt_nvtx_register(const char *string)
{
    static struct kt_map strings;
    static atomic_size_t count;

    uint64_t hash = kt_hash_text(string, 0);
    char *copy = kt_map_get(&strings, hash);
    if (copy)
        return copy;
    if (count++ >= KT_MAX_SCOPES) {
        kt_note_lasting("scope-limit",
                        "Scopes and tags past the first 131,072 share the scope <other>.");
        return "<other>";
    }
    copy = strndup(string, KT_MAX_SCOPE_NAME_BYTES + 1);
    if (copy && kt_map_put(&strings, hash, copy))
        return copy;
    free(copy);
    kt_note_no_memory();
    return "<other>";
}

void kt_nvtx_note_taken(void)
{
    kt_note_lasting("nvtx-taken", "Another tool holds " KT_NVTX_VARIABLE ", so NVTX ranges are not "
                                  "scopes in this report.");
}
