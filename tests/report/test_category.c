/* Categories, from the names that real libraries give their kernels. */
#include "report/names/category.h"
#include "sample.h"

static const struct {
    enum kt_category category;
    const char *name;
} named[] = {
    {KT_CATEGORY_MATRIX, "nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_NNT"},
    {KT_CATEGORY_MATRIX,
     "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_execute_kernel__5x_cublas"},
    {KT_CATEGORY_MATRIX, "void laswp_kernel2<float, false, int>(int, float*, unsigned long)"},
    {KT_CATEGORY_MATRIX, "void ipiv_lower_small<float, 512>(int, void*, int, long*, int, int)"},
    {KT_CATEGORY_MATRIX, "void create_pivot_v2<512>(int, int*, long*, int)"},
    {KT_CATEGORY_MATRIX, "ampere_fp16_s16816gemm_fp16_128x128_ldg8_relu_f2f_tn"},
    {KT_CATEGORY_MATRIX,
     "void cutlass::Kernel2<cutlass_80_simt_sgemm_128x32_8x5_nn_align1>(Params)"},
    {KT_CATEGORY_MATRIX,
     "void cutlass::device_kernel<vllm::enable_sm90<cutlass::gemm::kernel::GemmUniversal<Copy> > "
     ">()"},
    {KT_CATEGORY_MATRIX, "std::enable_if<!(false), void>::type internal::gemvx::kernel<int, "
                         "float>(cublasGemvParamsEx<int>)"},
    {KT_CATEGORY_MATRIX, "void cublasLt::splitKreduce_kernel<32, 16, int, float>(float*)"},
    {KT_CATEGORY_MATRIX, "void gemv2T_kernel_val<int, int, float>(float)"},
    {KT_CATEGORY_MATRIX, "triton_tem_fused_addmm_relu_3"},
    {KT_CATEGORY_MATRIX, "gemm_fusion_dot_12"},
    {KT_CATEGORY_MATRIX, "void mul_mat_vec_q<(ggml_type)12, 1>(void const*)"},
    {KT_CATEGORY_MATRIX, "matmul_q4_k_f32_aligned_l"},
    {KT_CATEGORY_MATRIX, "split_k_reduce"},
    {KT_CATEGORY_MATRIX, "fused_moe_kernel"},
    {KT_CATEGORY_MATRIX, "void marlin::Marlin<__half, 256>(int4 const*)"},
    {KT_CATEGORY_ATTENTION,
     "cudnn_generated_fort_native_sdpa_sm90_flash_bprop_wgmma_f16_knob_26_kernel0_0"},
    {KT_CATEGORY_ATTENTION,
     "void cudnn::fusion::compute_dot_do_o_specialized<true, 64>(void const*)"},
    {KT_CATEGORY_ATTENTION, "void cudnn::fusion::convert_dq_to_16bits<true>(void const*)"},
    {KT_CATEGORY_ATTENTION,
     "void pytorch_flash::flash_fwd_splitkv_combine_kernel<Flash_fwd_kernel_traits<64> >(Params)"},
    {KT_CATEGORY_ATTENTION,
     "void cutlass::device_kernel<flash::enable_sm90_or_later<flash::FlashAttnFwdSm90<Gemm> > >()"},
    {KT_CATEGORY_ATTENTION,
     "fmha_cutlassF_f16_aligned_64x64_rf_sm80(AttentionKernel<half>::Params)"},
    {KT_CATEGORY_ATTENTION,
     "void vllm::paged_attention_v2_reduce_kernel<unsigned short, 128>(float*)"},
    {KT_CATEGORY_ATTENTION, "void flashinfer::BatchDecodeWithPagedKVCacheKernel<2u>(Params)"},
    {KT_CATEGORY_ATTENTION, "flash_attn_f32_f16_aligned_f32accf16"},
    {KT_CATEGORY_ATTENTION, "triton_tem_fused_flex_attention_0"},
    {KT_CATEGORY_ATTENTION, "_gemm_mha_v2_0x7f3a"},
    {KT_CATEGORY_CONVOLUTION,
     "sm90_xmma_fprop_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc_execute_kernel__5x_cudnn"},
    {KT_CATEGORY_CONVOLUTION,
     "sm80_xmma_wgrad_implicit_gemm_indexed_tf32f32_tf32f32_f32_nhwckrsc_nhwc"},
    {KT_CATEGORY_CONVOLUTION,
     "void "
     "cutlass__5x_cudnn::Kernel<cutlass_tensorop_f16_s16816dgrad_optimized_f16_128x128>(Params)"},
    {KT_CATEGORY_CONVOLUTION, "void implicit_convolve_sgemm<float, float, 1024>(int)"},
    {KT_CATEGORY_CONVOLUTION, "ampere_scudnn_128x64_relu_interior_nn_v1"},
    {KT_CATEGORY_CONVOLUTION, "trt_ampere_h16816cudnn_256x64_ldg8_relu_exp_small_nhwc_tn_v1"},
    {KT_CATEGORY_CONVOLUTION,
     "void cudnn::winograd_nonfused::winogradForwardData4x4<float, float>(Params)"},
    {KT_CATEGORY_CONVOLUTION,
     "void at::native::conv_depthwise2d_forward_kernel<3, float, int>(int)"},
    {KT_CATEGORY_CONVOLUTION, "void im2col_kernel<__half>(float const*)"},
    {KT_CATEGORY_NORMALIZATION,
     "void cudnn::bn_fw_tr_1C11_kernel_NCHW<float, float, int, 512>(cudnnTensorStruct)"},
    {KT_CATEGORY_NORMALIZATION,
     "void cudnn::batchnorm_bwtr_nhwc_semiPersist<__half, float>(Params)"},
    {KT_CATEGORY_NORMALIZATION,
     "void at::native::batch_norm_backward_reduce_channels_last_kernel<4, c10::Half>(int)"},
    {KT_CATEGORY_NORMALIZATION,
     "void at::native::(anonymous namespace)::vectorized_layer_norm_kernel<float, float>(int)"},
    {KT_CATEGORY_NORMALIZATION,
     "void at::native::(anonymous namespace)::cunn_SoftMaxForward<4, float>(float*)"},
    {KT_CATEGORY_NORMALIZATION,
     "void flashinfer::norm::FusedAddRMSNormKernel<8u, __half>(__half*)"},
    {KT_CATEGORY_NORMALIZATION, "triton_red_fused__to_copy_add_embedding_mean_mul_pow_rsqrt_0"},
    {KT_CATEGORY_NORMALIZATION, "rms_norm_mul_f32"},
    {KT_CATEGORY_REDUCTION, "void at::native::reduce_kernel<512, 1, ReduceOp<float, "
                            "NormTwoOps<float> > >(ReduceOp<float>)"},
    {KT_CATEGORY_REDUCTION,
     "void at::native::(anonymous namespace)::max_pool_backward_nhwc<c10::Half, float>(int)"},
    {KT_CATEGORY_REDUCTION, "void cudnn::pooling_fw_4d_kernel<float, float>(cudnnTensorStruct)"},
    {KT_CATEGORY_REDUCTION, "void cub::DeviceRadixSortOnesweepKernel<policy_hub<long> >(int*)"},
    {KT_CATEGORY_REDUCTION, "triton_per_fused_convolution_backward_sum_4"},
    {KT_CATEGORY_REDUCTION, "input_reduce_fusion_3"},
    {KT_CATEGORY_REDUCTION, "cupy_sum"},
    {KT_CATEGORY_ELEMENTWISE, "void at::native::vectorized_elementwise_kernel<4, "
                              "at::native::BinaryFunctor<MulFunctor<float> > >(int)"},
    {KT_CATEGORY_ELEMENTWISE, "void at::native::elementwise_kernel<128, 2, "
                              "batch_norm_update_stats(Tensor)::{lambda()#1}>(int)"},
    {KT_CATEGORY_ELEMENTWISE,
     "void at::native::vectorized_elementwise_kernel<4, at::native::copysign_kernel_cuda>(int)"},
    {KT_CATEGORY_ELEMENTWISE, "triton_poi_fused__to_copy_add_bmm_cat_convolution_7"},
    {KT_CATEGORY_ELEMENTWISE, "loop_add_fusion_1"},
    {KT_CATEGORY_ELEMENTWISE, "void rope_norm<true, false, float>(float const*)"},
    {KT_CATEGORY_ELEMENTWISE, "void vllm::rotary_embedding_kernel<c10::Half, true>(long const*)"},
    {KT_CATEGORY_ELEMENTWISE, "void k_bin_bcast<&op_add, float, float, float>(float const*)"},
    {KT_CATEGORY_ELEMENTWISE, "quantize_q8_1(float const*, void*)"},
    {KT_CATEGORY_ELEMENTWISE, "swiglu_f32"},
    {KT_CATEGORY_ELEMENTWISE, "generatedNativePointwise"},
    {KT_CATEGORY_ELEMENTWISE, "saxpy(int, float*)"},
    {KT_CATEGORY_OPTIMIZER, "void at::native::(anonymous "
                            "namespace)::multi_tensor_apply_kernel<TensorListMetadata<1>, Sqrt>()"},
    {KT_CATEGORY_OPTIMIZER, "void kOptimizerStatic8bit2StateBlockwise<float, 0>(float*)"},
    {KT_CATEGORY_OPTIMIZER, "triton_for_fused_0"},
    {KT_CATEGORY_COMMUNICATION,
     "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)"},
    {KT_CATEGORY_COMMUNICATION, "ncclKernel_Broadcast_RING_LL_Sum_int8_t(ncclWorkElem)"},
    {KT_CATEGORY_COMMUNICATION,
     "void vllm::cross_device_reduce_1stage<__half, 2>(vllm::RankData*)"},
    {KT_CATEGORY_COPY, "void "
                       "at::native::unrolled_elementwise_kernel<at::native::direct_copy_kernel_"
                       "cuda(T&)::{lambda()#3}>(int)"},
    {KT_CATEGORY_COPY,
     "void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float> >(int)"},
    {KT_CATEGORY_COPY,
     "void at::native::(anonymous namespace)::CatArrayBatchedCopy<OpaqueType<2u>, 4>(int)"},
    {KT_CATEGORY_COPY,
     "void cudnn::engines_precompiled::nchwToNhwcKernel<__half, __half, float>(Params)"},
    {KT_CATEGORY_COPY, "void vllm::reshape_and_cache_flash_kernel<unsigned short>(long const*)"},
    {KT_CATEGORY_COPY, "input_transpose_fusion_2"},
    {KT_CATEGORY_COPY, "contig_cpy_f32_f16"},
    {KT_CATEGORY_COPY, "void genericReformat::copyPackedKernel<float, __half>(unsigned int)"},
    {KT_CATEGORY_OTHER, ""},
    {KT_CATEGORY_OTHER, "<(>))<<"},
    {KT_CATEGORY_OTHER, "stencil(float*, gemm_params)"},
    {KT_CATEGORY_OTHER, "void advect<cutlass::half_t, Convolution>(Softmax*)"},
    {KT_CATEGORY_OTHER, "void converge<Sum>(int)"},
    {KT_CATEGORY_OTHER, "summarize_address"},
    {KT_CATEGORY_OTHER, "shader 5e1fc09a"},
};

START_TEST(a_name_gives_its_category)
{
    for (size_t i = 0; i < KT_LENGTH(named); i++) {
        enum kt_category category = kt_category_of_name(named[i].name);
        ck_assert_msg(category == named[i].category, "%s is %s", named[i].name,
                      kt_category_names[category]);
    }
}
END_TEST

START_TEST(a_name_of_any_length_is_read_from_its_start)
{
    char name[5000] = "gemm_";
    for (size_t i = strlen(name); i < sizeof name - 1; i++)
        name[i] = "a1"[i % 2];
    ck_assert_int_eq(kt_category_of_name(name), KT_CATEGORY_MATRIX);
}
END_TEST

START_TEST(what_is_no_kernel_goes_by_its_kind)
{
    struct kt_kernel_row row = {.name = "gemm", .kind = KT_KIND_FILL};
    ck_assert_int_eq(kt_category_of(&row), KT_CATEGORY_COPY);
    row.kind = KT_KIND_PASS;
    ck_assert_int_eq(kt_category_of(&row), KT_CATEGORY_OTHER);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_name_gives_its_category);
    tcase_add_test(tests, a_name_of_any_length_is_read_from_its_start);
    tcase_add_test(tests, what_is_no_kernel_goes_by_its_kind);
}
