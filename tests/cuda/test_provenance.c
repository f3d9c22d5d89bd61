/* What ktrace knows of a handle to code goes when the handle does. */
#include "backend/cuda/code/provenance.h"

#include <check.h>

struct kt_driver kt_driver;
static struct kt_cuda_context context;
static char handles[8];

#define LIBRARY ((CUlibrary)&handles[0])
#define KERNEL ((CUkernel)&handles[1])
#define DERIVED ((CUfunction)&handles[2])
#define LIBRARY_MODULE ((CUmodule)&handles[3])
#define MODULE ((CUmodule)&handles[4])
#define FUNCTION ((CUfunction)&handles[5])

struct kt_cuda_context *kt_cuda_context_find(CUcontext handle)
{
    return handle ? &context : NULL;
}

static CUresult get_current(CUcontext *handle)
{
    *handle = (CUcontext)&context;
    return CUDA_SUCCESS;
}

static void load_all(void)
{
    kt_driver.cuCtxGetCurrent = get_current;
    kt_provenance_library_loaded(LIBRARY, 1);
    kt_provenance_kernel_found(KERNEL, LIBRARY, NULL);
    kt_provenance_function_of_kernel(DERIVED, KERNEL, NULL);
    kt_provenance_module_of_function(LIBRARY_MODULE, DERIVED);
    kt_provenance_module_loaded(MODULE, 2);
    kt_provenance_function_found(FUNCTION, MODULE, NULL);
}

/* A digit for each handle's image, in the order above. */
static const char *known(void)
{
    static char digits[7];
    for (size_t i = 0; i < 6; i++)
        digits[i] = (char)('0' + kt_provenance_of(&handles[i]).image_hash);
    return digits;
}

START_TEST(handles_end_with_their_module_library_or_context)
{
    load_all();
    ck_assert_str_eq(known(), "111122");
    kt_provenance_unloaded(MODULE, kt_provenance_moment());
    ck_assert_str_eq(known(), "111100");
    load_all();
    kt_provenance_unloaded(LIBRARY, kt_provenance_moment());
    ck_assert_str_eq(known(), "000022");
    load_all();
    kt_provenance_end_with(&context);
    ck_assert_str_eq(known(), "110000");
}
END_TEST

START_TEST(a_handle_that_comes_back_during_its_unloading_is_kept)
{
    load_all();
    uint64_t moment = kt_provenance_moment();
    kt_provenance_module_loaded(MODULE, 3);
    kt_provenance_unloaded(MODULE, moment);
    ck_assert_str_eq(known(), "111130");
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("provenance");
    TCase *all = tcase_create("provenance");

    tcase_set_timeout(all, 600);
    tcase_add_test(all, handles_end_with_their_module_library_or_context);
    tcase_add_test(all, a_handle_that_comes_back_during_its_unloading_is_kept);
    suite_add_tcase(suite, all);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
