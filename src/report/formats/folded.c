/* Folded stacks for flame graphs: "scope;scope;function;function;kernel nanoseconds". */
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

static void put_path(const struct kt_tree *tree, uint32_t node, FILE *out)
{
    if (!node)
        return;
    put_path(tree, tree->nodes[node].parent, out);
    put_frame(tree->nodes[node].name, out);
    putc(';', out);
}

static void put_kernel(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                       FILE *out)
{
    double ns = 0;
    for (size_t i = 0; i < kernel->site_count; i++) {
        struct kt_site site = kernel->sites[i].site;
        ns += kernel->sites[i].total_ns;
        /* Sites are sorted, so those that differ only in their tile level are neighbours. */
        if (i + 1 < kernel->site_count && kernel->sites[i + 1].site.scope == site.scope &&
            kernel->sites[i + 1].site.stack == site.stack)
            continue;

        if (!kt_apis[kernel->api].on_gpu)
            fputs("[cpu];", out);
        put_path(&profile->scopes, site.scope, out);
        put_path(&profile->stacks, site.stack, out);
        put_frame(kernel->name, out);
        fprintf(out, " %.0f\n", ns);
        ns = 0;
    }
}

bool kt_write_folded(const struct kt_view *view, FILE *out)
{
    for (size_t i = 0; i < view->row_count; i++)
        if (view->rows[i].has_total)
            put_kernel(view->profile, view->rows[i].kernel, out);
    return true;
}
