#include "backend/attribution/origins/backward.h"

#include "base/grow.h"

/* Each makes another origin, and a stored report holds only so many. */
enum { MOST_MODULES = 31 };

bool kt_forward_pass_add(struct kt_forward_pass *pass, struct kt_module_share share)
{
    struct kt_module_share *added = share.ns > 0 ? KT_APPEND(pass->items, pass->count) : NULL;
    if (added)
        *added = share;
    return added || share.ns <= 0;
}

static int compare_shares(const void *left, const void *right)
{
    const struct kt_module_share *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return strcmp(a->module ? a->module : "", b->module ? b->module : "");
}

void kt_forward_pass_finish(struct kt_forward_pass *pass)
{
    size_t last = 0;
    if (!pass->count)
        return;

    qsort(pass->items, pass->count, sizeof *pass->items, compare_shares);
    for (size_t i = 1; i < pass->count; i++) {
        if (compare_shares(&pass->items[last], &pass->items[i]) == 0)
            pass->items[last].ns += pass->items[i].ns;
        else
            pass->items[++last] = pass->items[i];
    }
    pass->count = last + 1;
}

struct kt_forward_pass kt_forward_pass_of(const struct kt_forward_pass *pass, uint64_t key)
{
    struct kt_forward_pass found = {0};

    for (size_t i = 0; i < pass->count && pass->items[i].key <= key; i++)
        if (pass->items[i].key == key && !found.count++)
            found.items = &pass->items[i];
    if (found.count > MOST_MODULES)
        found.count = 0;
    return found.count || key == KT_WHOLE_MODEL ? found : kt_forward_pass_of(pass, KT_WHOLE_MODEL);
}
