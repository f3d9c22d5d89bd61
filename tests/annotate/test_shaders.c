/* Shaders that no driver would take, so that they cannot be tested from end to end. */
#include "backend/vulkan/naming/describe.h"
#include "backend/vulkan/naming/rows.h"
#include "backend/vulkan/objects/pipelines.h"
#include "core/live/record.h"
#include "core/live/session.h"

#include <check.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#define OP(name, ...) \
    (1 + sizeof((uint32_t[]){__VA_ARGS__}) / 4) << SpvWordCountShift | SpvOp##name, __VA_ARGS__

enum { ENTRY = 1, HALF, DOUBLE, UINT, SCALE, BIAS, WIDTH, ONE, BOUND };

// clang-format off
static const uint32_t code[] = {
    SpvMagicNumber, SpvVersion, 0, BOUND, 0,
    OP(EntryPoint, SpvExecutionModelGLCompute, ENTRY, 'k'),
    OP(ExecutionModeId, ENTRY, SpvExecutionModeLocalSizeId, WIDTH, ONE, ONE),
    OP(Decorate, SCALE, SpvDecorationSpecId, 0),
    OP(Decorate, BIAS, SpvDecorationSpecId, 1),
    OP(Decorate, WIDTH, SpvDecorationSpecId, 2),
    OP(TypeFloat, HALF, 16),
    OP(TypeFloat, DOUBLE, 64),
    OP(TypeInt, UINT, 32, 0),
    OP(SpecConstant, HALF, SCALE, 0x3c00),
    OP(SpecConstant, DOUBLE, BIAS, 0, 0x40000000),
    OP(SpecConstant, UINT, WIDTH, 32),
    OP(Constant, UINT, ONE, 1),
};
// clang-format on

static struct kt_profile profile;

static void free_profile(void)
{
    kt_profile_free(&profile);
}

static void dispatch(struct kt_shader *shader, uint64_t gpu)
{
    uint32_t device = kt_device_get(gpu, &(struct kt_device){KT_API_VULKAN, "GPU"});
    struct kt_shape *shape = kt_shape_get(kt_shader_kernel(shader, device), &(struct kt_dims){0});
    kt_record_calls(kt_cell_get(shape, (struct kt_site){0}), 1);
}

static struct kt_shader *shader_of(const void *words, size_t bytes, struct kt_shader_source source)
{
    source.module = kt_module_create(words, bytes);
    source.entry_point = "k";
    struct kt_shader *shader = kt_shader_create(&source);
    kt_module_release(source.module);
    return shader;
}

static uint32_t width_of(struct kt_shader *shader)
{
    uint32_t width = shader->local_size[0];
    kt_shader_release(shader);
    return width;
}

START_TEST(half_and_double_constants_are_shown_as_numbers)
{
    const struct {
        double bias;
        uint16_t scale;
    } data = {0.25, 0xbe00};
    const struct kt_constant constants[] = {{0, 8, 2}, {1, 0, 8}};

    dispatch(shader_of(code, sizeof code, (struct kt_shader_source){0}), 0);
    dispatch(shader_of(code, sizeof code,
                       (struct kt_shader_source){NULL, NULL, constants, 2, &data, sizeof data}),
             0);
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_str_eq(profile.kernels[0].name, "k [id0=1, id1=2]");
    ck_assert_str_eq(profile.kernels[1].name, "k [id0=-1.5, id1=0.25]");
}
END_TEST

START_TEST(a_constant_outside_its_data_is_ignored)
{
    const uint32_t data = 7;
    const struct kt_constant constants[] = {{2, 1, 4}, {2, UINT32_MAX, 4}, {2, 0, SIZE_MAX}};
    struct kt_shader_source source = {NULL, NULL, constants, 3, &data, sizeof data};

    ck_assert_uint_eq(width_of(shader_of(code, sizeof code, source)), 32);
}
END_TEST

START_TEST(code_that_is_cut_short_has_no_local_size)
{
    for (size_t bytes = 0; bytes < sizeof code; bytes++) {
        char *unaligned = malloc(bytes + 1);
        ck_assert_ptr_nonnull(unaligned);
        memcpy(unaligned + 1, code, bytes);
        uint32_t width = width_of(shader_of(unaligned + 1, bytes, (struct kt_shader_source){0}));
        free(unaligned);
        ck_assert_uint_eq(width, 0);
    }
}
END_TEST

START_TEST(each_damaged_module_has_a_row_and_a_name_of_its_own)
{
    for (size_t at = 0; at < KT_LENGTH(code); at++) {
        uint32_t damaged[KT_LENGTH(code)];
        memcpy(damaged, code, sizeof code);
        damaged[at] = ~code[at];
        dispatch(shader_of(damaged, sizeof damaged, (struct kt_shader_source){0}), 0);
    }
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_uint_eq(profile.kernel_count, KT_LENGTH(code));
    for (size_t i = 1; i < profile.kernel_count; i++)
        ck_assert_str_ne(profile.kernels[i].name, profile.kernels[i - 1].name);
}
END_TEST

START_TEST(calls_with_no_code_or_no_shader_are_still_counted)
{
    kt_module_set_name(NULL, "ignored");
    kt_shader_set_name(NULL, "ignored");
    dispatch(kt_shader_create(&(struct kt_shader_source){.entry_point = "cached"}), 0);
    dispatch(NULL, 0);
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_str_eq(profile.kernels[0].name, "cached");
    ck_assert_str_eq(profile.kernels[1].name, "<other>");
}
END_TEST

START_TEST(nameless_pipelines_with_no_code_have_a_row_each)
{
    for (int i = 0; i < 2; i++)
        dispatch(kt_shader_create(&(struct kt_shader_source){0}), 0);
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_uint_eq(profile.kernel_count, 2);
    ck_assert_str_ne(profile.kernels[0].name, profile.kernels[1].name);
}
END_TEST

/* Makes a compute pipeline whose stage has no module, but this in its chain, and runs it. */
static void dispatch_without_module(struct kt_vk_device *device, const void *chain, uint32_t width)
{
    static uintptr_t handle;
    const uint32_t values[] = {width, 7};
    VkSpecializationInfo constants = {2, (VkSpecializationMapEntry[]){{2, 0, 4}, {9, 4, 4}},
                                      sizeof values, values};
    VkComputePipelineCreateInfo info = {.stage = {.pNext = chain,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = "k",
                                                  .pSpecializationInfo = &constants}};

    kt_vk_compute_pipeline_add(device, (VkPipeline)++handle, &info);
    dispatch(((struct kt_vk_pipeline *)kt_map_get(&device->pipelines, handle))->shader, 0);
}

static VkPipelineShaderStageModuleIdentifierCreateInfoEXT
by_identifier(const VkShaderModuleIdentifierEXT *identifier)
{
    return (VkPipelineShaderStageModuleIdentifierCreateInfoEXT){
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL,
        identifier->identifierSize, identifier->identifier};
}

START_TEST(an_identifier_leads_to_the_row_of_the_code_that_it_was_given_to)
{
    static struct kt_vk_device device;
    VkShaderModuleCreateInfo inlined = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = sizeof code, .pCode = code};
    VkShaderModuleIdentifierEXT identifier = {.identifierSize = 2, .identifier = {1, 2}};
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT cached = by_identifier(&identifier);

    kt_vk_module_identified(&device, &identifier, VK_NULL_HANDLE, &inlined);
    dispatch_without_module(&device, &inlined, 8);
    dispatch_without_module(&device, &cached, 8);
    kt_vk_pipelines_close(&device);
    ck_assert(kt_session_snapshot(&profile));
    ck_assert(profile.kernel_count == 1 && profile.kernels[0].stats.calls == 2);
}
END_TEST

START_TEST(unknown_identifiers_are_told_apart_and_so_are_their_constants)
{
    static struct kt_vk_device device;
    VkShaderModuleIdentifierEXT identifier = {.identifierSize = 2, .identifier = {1, 2}};
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT cached = by_identifier(&identifier);

    dispatch_without_module(&device, &cached, 8);
    dispatch_without_module(&device, &cached, 16);
    identifier.identifier[1]++;
    dispatch_without_module(&device, &cached, 8);
    kt_vk_pipelines_close(&device);
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_uint_eq(profile.kernel_count, 3);
    ck_assert_str_eq(strchr(profile.kernels[1].name, '['), "[id2=16]");
}
END_TEST

START_TEST(a_linked_pipeline_has_its_librarys_fragment_shader)
{
    static struct kt_vk_device device;
    VkPipelineShaderStageCreateInfo stages[] = {
        {.stage = VK_SHADER_STAGE_FRAGMENT_BIT, .pName = "shade"},
        {.stage = VK_SHADER_STAGE_VERTEX_BIT, .pName = "place"}};
    VkPipeline library = (VkPipeline)&stages, linked = (VkPipeline)&device;
    VkPipelineLibraryCreateInfoKHR libraries = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                NULL, 1, &library};

    kt_vk_graphics_pipeline_add(
        &device, library, &(VkGraphicsPipelineCreateInfo){.stageCount = 2, .pStages = stages});
    /* Vulkan ignores the stages of a pipeline that only links, so they must not be read. */
    kt_vk_graphics_pipeline_add(&device, linked,
                                &(VkGraphicsPipelineCreateInfo){
                                    .pNext = &libraries, .stageCount = 99, .pStages = stages + 2});
    kt_vk_object_forget(&device, VK_OBJECT_TYPE_PIPELINE, KT_VK_KEY(library));
    const struct kt_vk_pipeline *pipeline = kt_map_get(&device.pipelines, KT_VK_KEY(linked));
    ck_assert_str_eq(kt_shader_code_name(pipeline->shader), "shade");
    kt_vk_pipelines_close(&device);
}
END_TEST

START_TEST(a_shader_on_two_devices_has_two_rows_with_one_name_and_id)
{
    for (uint64_t gpu = 0; gpu < 2; gpu++)
        dispatch(shader_of(code, sizeof code, (struct kt_shader_source){0}), gpu);
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_uint_eq(profile.kernel_count, 2);
    ck_assert_str_eq(profile.kernels[1].name, "k");
    ck_assert_str_eq(profile.kernels[1].id, profile.kernels[0].id);
}
END_TEST

START_TEST(a_pipeline_made_without_end_stays_one_row)
{
    for (int i = 0; i < 40000; i++) {
        struct kt_shader *shader = shader_of(code, sizeof code, (struct kt_shader_source){0});
        dispatch(shader, 0);
        kt_shader_release(shader);
    }
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_uint_eq(profile.kernel_count, 1);
    ck_assert_uint_eq(profile.kernels[0].stats.calls, 40000);
}
END_TEST

START_TEST(variants_past_the_kernel_limit_share_a_row)
{
    for (uint32_t width = 1; width <= 33000; width++) {
        struct kt_shader_source source = {NULL, NULL, &(struct kt_constant){2, 0, 4}, 1, &width, 4};
        struct kt_shader *shader = shader_of(code, sizeof code, source);
        dispatch(shader, 0);
        kt_shader_release(shader);
    }
    ck_assert(kt_session_snapshot(&profile));
    ck_assert_uint_eq(profile.kernel_count, 32769);
    ck_assert_str_eq(profile.kernels[32767].name, "k [local_size_x=32768]");
    ck_assert_uint_eq(profile.kernels[32768].stats.calls, 33000 - 32768);
}
END_TEST

int main(void)
{
    static struct kt_source source = {.describe = kt_shaders_describe};
    Suite *suite = suite_create("shaders");
    TCase *cases = tcase_create("naming");

    kt_session_add_source(&source);
    tcase_set_timeout(cases, 100);
    tcase_add_checked_fixture(cases, NULL, free_profile);
    tcase_add_test(cases, half_and_double_constants_are_shown_as_numbers);
    tcase_add_test(cases, a_constant_outside_its_data_is_ignored);
    tcase_add_test(cases, code_that_is_cut_short_has_no_local_size);
    tcase_add_test(cases, each_damaged_module_has_a_row_and_a_name_of_its_own);
    tcase_add_test(cases, calls_with_no_code_or_no_shader_are_still_counted);
    tcase_add_test(cases, nameless_pipelines_with_no_code_have_a_row_each);
    tcase_add_test(cases, an_identifier_leads_to_the_row_of_the_code_that_it_was_given_to);
    tcase_add_test(cases, unknown_identifiers_are_told_apart_and_so_are_their_constants);
    tcase_add_test(cases, a_linked_pipeline_has_its_librarys_fragment_shader);
    tcase_add_test(cases, a_shader_on_two_devices_has_two_rows_with_one_name_and_id);
    tcase_add_test(cases, a_pipeline_made_without_end_stays_one_row);
    tcase_add_test(cases, variants_past_the_kernel_limit_share_a_row);
    suite_add_tcase(suite, cases);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
