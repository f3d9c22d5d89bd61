#include "report/diff/pairing.h"

#include "base/hash.h"
#include "core/model/builds.h"
#include "report/derive.h"

#include <stdlib.h>

enum { HASH_DIGITS = 8, SHORT_HASH_DIGITS = 4 };

/* A template argument such as <16777216> is no hash. */
static bool is_hash(const char *digits, size_t count, char previous)
{
    if (previous == '#')
        return count >= SHORT_HASH_DIGITS;
    return count >= HASH_DIGITS && (previous == '_' || strspn(digits, "0123456789") < count);
}

/* "main #1a2b3c4d" and "_GLOBAL__N__5e6f7a8b_6_add_cu" count as "main #" and
 * "_GLOBAL__N___6_add_cu". */
static uint64_t hash_without_hashes(const char *text, size_t bytes, uint64_t seed)
{
    const char *kept = text, *end = text + bytes;
    for (const char *at = text; at < end;) {
        size_t digits = strspn(at, "0123456789abcdefABCDEF");
        if (is_hash(at, digits, at > text ? at[-1] : '\0')) {
            seed = kt_hash(kept, (size_t)(at - kept), seed);
            kept = at + digits;
        }
        at += digits ? digits : 1;
    }
    return kt_hash(kept, (size_t)(end - kept), seed);
}

struct kt_identity kt_identity_of(const struct kt_kernel_row *row)
{
    uint64_t type = kt_hash_text(row->backend ? row->backend : "", kt_row_type_hash(row));
    uint64_t id = kt_hash_text(row->id, type);
    /* A build has a tag only in a run that has its namesake too. */
    uint64_t build = kt_hash(row->id, kt_untagged_bytes(row, row->id), type + row->build);
    uint64_t name = hash_without_hashes(row->name, kt_untagged_bytes(row, row->name), type);
    uint64_t shapes = name;
    const uint64_t *calls = &row->stats.calls;
    uint32_t sizes[] = {row->resources.registers, row->resources.static_shared_bytes,
                        row->resources.local_bytes};
    /* In "main #1a2b3c4d 64x1x1", what follows the hash changes when the shader is retuned. */
    const char *hash = strstr(row->name, " #");
    uint64_t stem = kt_hash(row->name, hash ? (size_t)(hash - row->name) : strlen(row->name), type);

    for (size_t i = 0; i < row->shape_count; i++)
        shapes += kt_hash(&row->shapes[i].dims, sizeof row->shapes[i].dims, name);
    return (struct kt_identity){
        .keys =
            {
                build,
                id,
                kt_hash_text(row->name, type),
                hash_without_hashes(row->symbol, strlen(row->symbol), name),
                kt_hash(calls, sizeof *calls, shapes),
                shapes,
                kt_hash(calls, sizeof *calls, name),
                kt_hash(sizes, sizeof sizes, name),
                name,
                kt_hash(calls, sizeof *calls, stem),
            },
        .on_any_device = id,
        .total_ns = row->stats.total_ns,
    };
}

struct candidate {
    const struct kt_identity *identity;
    uint64_t key;
    size_t index;
    bool is_fresh, is_paired;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->is_fresh != b->is_fresh)
        return a->is_fresh - b->is_fresh;
    return kt_descending(a->identity->total_ns, b->identity->total_ns);
}

/* Pairs the candidates that share the first one's key, if that leaves no doubt. As a last resort,
 * equal numbers of them pair in order of their time. Returns how many there are. */
static size_t pair_group(struct candidate *group, size_t most, bool is_last_resort,
                         size_t *partners)
{
    size_t count = 0, known = 0;
    for (; count < most && group[count].key == group->key; count++)
        known += !group[count].is_fresh;
    if (2 * known != count || (known > 1 && !is_last_resort))
        return count;
    for (size_t i = 0; i < known; i++) {
        partners[group[known + i].index] = group[i].index;
        group[i].is_paired = group[known + i].is_paired = true;
    }
    return count;
}

/* Returns how many candidates are left. */
static size_t pair_by(size_t key, bool is_last_resort, struct candidate *candidates, size_t count,
                      size_t *partners)
{
    size_t left = 0;

    for (size_t i = 0; i < count; i++)
        candidates[i].key = candidates[i].identity->keys[key];
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    for (size_t at = 0; at < count;)
        at += pair_group(candidates + at, count - at, is_last_resort, partners);
    for (size_t i = 0; i < count; i++)
        if (!candidates[i].is_paired)
            candidates[left++] = candidates[i];
    return left;
}

bool kt_pair(const struct kt_identity *known, size_t known_count, const struct kt_identity *fresh,
             size_t fresh_count, size_t *partners)
{
    struct candidate *candidates = calloc(known_count + fresh_count + 1, sizeof *candidates);
    size_t count = 0;
    if (!candidates)
        return false;

    for (size_t i = 0; i < known_count; i++)
        candidates[count++] = (struct candidate){&known[i], .index = i};
    for (size_t i = 0; i < fresh_count; i++) {
        candidates[count++] = (struct candidate){&fresh[i], .index = i, .is_fresh = true};
        partners[i] = KT_UNPAIRED;
    }
    for (int is_last_resort = 0; is_last_resort < 2; is_last_resort++)
        for (size_t key = 0; key < KT_IDENTITY_KEYS; key++)
            count = pair_by(key, is_last_resort, candidates, count, partners);
    free(candidates);
    return true;
}
