#include "core/model/origins.h"

#include "base/hash.h"

#include <stdlib.h>

static bool copy_text(char **copy, const char *text)
{
    return !text || (*copy = strdup(text));
}

bool kt_origin_copy(struct kt_origin *copy, const struct kt_origin *origin)
{
    *copy = (struct kt_origin){.stack = origin->stack};
    return copy_text(&copy->line, origin->line) && copy_text(&copy->function, origin->function) &&
           copy_text(&copy->file, origin->file) && copy_text(&copy->module, origin->module) &&
           copy_text(&copy->op, origin->op) && copy_text(&copy->backward, origin->backward);
}

void kt_origin_free(struct kt_origin *origin)
{
    free(origin->line);
    free(origin->function);
    free(origin->file);
    free(origin->module);
    free(origin->op);
    free(origin->backward);
    *origin = (struct kt_origin){0};
}

void kt_origins_free(struct kt_origins *origins)
{
    for (size_t i = 0; i < origins->count; i++)
        kt_origin_free(&origins->items[i]);
    free(origins->items);
    *origins = (struct kt_origins){0};
}

uint64_t kt_origin_hash(const struct kt_origin *origin)
{
    const char *texts[] = {origin->line, origin->function, origin->module, origin->op,
                           origin->backward};
    uint64_t hash = origin->stack;

    for (size_t i = 0; i < KT_LENGTH(texts); i++)
        hash = kt_hash_text(texts[i] ? texts[i] : "", hash);
    return hash;
}

bool kt_origin_rows_have_steps(const struct kt_origin_row *rows, size_t count, uint64_t calls)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += rows[i].in_steps.calls;
    return calls > 0 && sum == calls;
}

static int compare_origins(const void *left, const void *right)
{
    const struct kt_origin_row *a = left, *b = right;
    return (a->origin > b->origin) - (a->origin < b->origin);
}

size_t kt_origin_rows_join(struct kt_origin_row *rows, size_t count)
{
    size_t last = 0;
    if (!count)
        return 0;

    qsort(rows, count, sizeof *rows, compare_origins);
    for (size_t i = 1; i < count; i++) {
        struct kt_origin_row *kept = &rows[last], *next = &rows[i];
        if (kept->origin != next->origin) {
            rows[++last] = *next;
            continue;
        }
        kept->calls += next->calls;
        kept->total_ns += next->total_ns;
        kt_in_steps_add(&kept->in_steps, next->in_steps);
    }
    return rows[last].origin ? last + 1 : 0;
}
