#include "interpose/cuda/redirect.h"

#include "interpose/cuda/hook_table.h"
#include "interpose/lookup.h"
#include "interpose/next_dlsym.h"
#include "interpose/rebind.h"

#include <string.h>

atomic_bool kt_redirect_is_done;
static _Atomic(enum kt_bypass) missed;

static bool is_driver_path(const char *path)
{
    return strncmp(basename(path), "libcuda.so", strlen("libcuda.so")) == 0;
}

bool kt_redirect_is_driver(const struct link_map *library)
{
    return is_driver_path(library->l_name);
}

static int is_driver(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size, (void)data;
    return is_driver_path(library->dlpi_name);
}

/* Cheaper than a dlopen that fails, which searches the disk. */
static bool driver_is_loaded(void)
{
    return dl_iterate_phdr(is_driver, NULL);
}

static void note_if_missed(void)
{
    if (missed && driver_is_loaded())
        kt_bypass_note(missed);
}

void kt_redirect_missed(enum kt_bypass cause)
{
    missed = cause;
    note_if_missed();
}

static void *choose_export(const char *symbol, void *bound, const void *data)
{
    (void)symbol, (void)data;
    return kt_hook_instead_of(bound);
}

/* Threads that race here each put in a whole table, with the same contents. */
void kt_redirect_driver(void)
{
    KT_KEEP_ERRNO;
    if (kt_redirect_is_done || !driver_is_loaded() || !kt_hook_start_backend())
        return;
    /* Starting the backend may have run the driver's constructors, and so this function. */
    if (kt_redirect_is_done)
        return;
    const struct link_map *driver = kt_library_at((void *)kt_driver.cuLaunchKernel);
    if (driver && !kt_rebind_exports(driver, choose_export, NULL))
        kt_redirect_missed(KT_BYPASS_REFUSED);
    kt_redirect_is_done = true;
    note_if_missed();
}

void kt_redirect_for_neighbour(bool in_time)
{
    if (kt_redirect_is_done || !driver_is_loaded() || !kt_is_preloaded())
        return;
    kt_redirect_driver();
    if (!in_time && kt_redirect_is_done)
        kt_redirect_missed(KT_BYPASS_NEIGHBOUR);
}

/* The priority puts this after the library's other destructors, which may find a cause. */
__attribute__((destructor(101))) static void explain_missing_launches(void)
{
    if (kt_dlsym_is_shared())
        kt_redirect_for_neighbour(false);
    note_if_missed();
    if (missed && driver_is_loaded())
        kt_bypass_warn_if_no_report(missed);
}
