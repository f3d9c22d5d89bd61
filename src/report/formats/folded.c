/* Folded stacks for flame graphs: "scopes;Python frames;operator;functions;kernel nanoseconds". */
#include "report/formats/formats.h"
#include "report/names/safe.h"

#include <string.h>

static void escape(char character, FILE *out)
{
    fputs(character == ';' ? "\\x3b" : "_", out);
}

static void put_frame(const char *name, FILE *out)
{
    /* flamegraph.pl would take the 2 of "pass 2" for a count. */
    const char *space = strrchr(name, ' ');
    bool ends_in_number = space && !space[1 + strspn(space + 1, "0123456789.")];
    kt_safe_put_escaped(*name ? name : "<unnamed>", ends_in_number ? "; " : ";", escape, out);
}

static void put_caller(const char *name, FILE *out)
{
    put_frame(name, out);
    putc(';', out);
}

static void put_path(const struct kt_tree *tree, uint32_t node, FILE *out)
{
    if (!node)
        return;
    put_path(tree, tree->nodes[node].parent, out);
    put_caller(tree->nodes[node].name, out);
}

struct path {
    struct kt_site site;
    struct kt_origin origin;
};

static void put_line(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                     const struct path *path, double ns, FILE *out)
{
    const struct kt_origin *origin = &path->origin;

    if (!kt_apis[kernel->api].on_gpu)
        fputs("[cpu];", out);
    put_path(&profile->scopes, path->site.scope, out);
    put_path(&profile->python_stacks, origin->stack, out);
    if (origin->backward)
        put_caller(origin->backward, out);
    if (origin->op && !(origin->backward && strcmp(origin->op, origin->backward) == 0))
        put_caller(origin->op, out);
    put_path(&profile->stacks, path->site.stack, out);
    put_frame(kernel->name, out);
    fprintf(out, " %.0f\n", ns);
}

static bool is_same_path(struct kt_site a, struct kt_site b)
{
    return a.scope == b.scope && a.stack == b.stack;
}

static bool is_same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool is_same_origin(const struct kt_origin *a, const struct kt_origin *b)
{
    return a->stack == b->stack && is_same_text(a->op, b->op) &&
           is_same_text(a->backward, b->backward);
}

/* The part of the path that all of the kernel's origins have. */
static struct kt_origin common_origin(const struct kt_profile *profile,
                                      const struct kt_kernel_row *kernel)
{
    const struct kt_node *frames = profile->python_stacks.nodes;
    struct kt_origin common = {0};

    for (size_t i = 0; i < kernel->origin_count; i++) {
        const struct kt_origin *next = &profile->origins.items[kernel->origins[i].origin];
        if (!i)
            common = *next;
        if (!is_same_origin(&common, next))
            common.op = common.backward = NULL;
        for (uint32_t other = next->stack; other != common.stack;) {
            uint32_t *later = other > common.stack ? &other : &common.stack;
            *later = frames[*later].parent;
        }
    }
    return common;
}

static void put_sites(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                      FILE *out)
{
    struct path path = {.origin = common_origin(profile, kernel)};
    double ns = 0;

    for (size_t i = 0; i < kernel->site_count; i++) {
        path.site = kernel->sites[i].site;
        ns += kernel->sites[i].total_ns;
        /* Sites are sorted, so those that differ only in their tile level are neighbours. */
        if (i + 1 < kernel->site_count && is_same_path(kernel->sites[i + 1].site, path.site))
            continue;
        put_line(profile, kernel, &path, ns, out);
        ns = 0;
    }
}

static void put_origins(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                        FILE *out)
{
    const struct kt_origin *origins = profile->origins.items;
    double ns = 0;

    for (size_t i = 0; i < kernel->origin_count; i++) {
        struct path path = {kernel->sites[0].site, origins[kernel->origins[i].origin]};
        ns += kernel->origins[i].total_ns;
        if (i + 1 < kernel->origin_count &&
            is_same_origin(&origins[kernel->origins[i + 1].origin], &path.origin))
            continue;
        put_line(profile, kernel, &path, ns, out);
        ns = 0;
    }
}

/* A row is divided by site and by origin, and not by both. So the whole Python stack is known only
 * where one of the two leaves it in one piece. */
static void put_kernel(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                       FILE *out)
{
    if (kernel->origin_count && kernel->site_count &&
        is_same_path(kernel->sites[0].site, kernel->sites[kernel->site_count - 1].site))
        put_origins(profile, kernel, out);
    else
        put_sites(profile, kernel, out);
}

bool kt_write_folded(const struct kt_view *view, FILE *out)
{
    for (size_t i = 0; i < view->row_count; i++)
        if (view->rows[i].has_total)
            put_kernel(view->profile, view->rows[i].kernel, out);
    return true;
}
