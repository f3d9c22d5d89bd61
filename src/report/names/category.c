/* A name is cut into lower-case words, so that "RMSNormKernel" and "rms_norm_f32" both hold
 * " rms norm ". The function's own name decides. Its parameters never count, and its template
 * arguments only where a rule asks for them, or where the function only launches them. */
#include "report/names/category.h"

#include <string.h>

const char *const kt_category_names[KT_CATEGORY_COUNT] = {
    "matrix",      "attention", "convolution",   "normalization", "reduction",
    "elementwise", "optimizer", "communication", "copy",          "other",
};

/* A space at either end of a phrase stands for the edge of a word. */
#define ANY(...) ((const char *const[]){__VA_ARGS__, NULL})

#define ATTENTION "attention", " attn", " sdpa ", "fmha", " mha ", " mla "
#define CONVOLUTION " conv ", " convolution", " convolve", "fprop ", "dgrad ", "wgrad "
#define NORMALIZATION                                                                          \
    "softmax", " soft max ", "layernorm", "batchnorm", "groupnorm", "rmsnorm", "instancenorm", \
        " layer norm ", " batch norm ", " group norm ", " rms norm "
#define MOVING                                                                                   \
    " copy ", " transpose", " concat", " slice ", " gather ", " scatter ", " pad ", " padding ", \
        " broadcast ", " convert "

/* The first rule that matches wins. */
static const struct rule {
    enum kt_category category;
    const char *const *name;      /* One of these is in the function's qualified name, */
    const char *const *also;      /* and one of these too, */
    const char *const *arguments; /* and one of these in its template arguments. */
} rules[] = {
    /* Inductor lists every operator that fed a kernel, so its prefix decides. */
    {KT_CATEGORY_ELEMENTWISE, ANY(" triton poi ")},
    {KT_CATEGORY_NORMALIZATION, ANY(" triton red ", " triton per "), ANY(NORMALIZATION, " rsqrt ")},
    {KT_CATEGORY_REDUCTION, ANY(" triton red ", " triton per ", " triton spl ")},
    {KT_CATEGORY_OPTIMIZER, ANY(" triton for ")},
    {KT_CATEGORY_MATRIX, ANY(" triton tem "), ANY(" mm ", " addmm ", " bmm ")},
    {KT_CATEGORY_ATTENTION, ANY(" triton tem "), ANY(ATTENTION, " flex ")},
    {KT_CATEGORY_CONVOLUTION, ANY(" triton tem "), ANY(CONVOLUTION)},
    {KT_CATEGORY_MATRIX, ANY(" triton tem ")},

    /* ATen's loops take the operation as a template argument. */
    {KT_CATEGORY_COPY, ANY(" index elementwise ", " scatter gather elementwise ")},
    {KT_CATEGORY_COPY, ANY(" elementwise kernel ", " multi tensor apply "),
     .arguments = ANY(" copy kernel ", " fill functor ", " copy functor ")},
    {KT_CATEGORY_OPTIMIZER, ANY(" multi tensor ", " lpnorm cleanup ", "adam ", " adamw ", " sgd ",
                                " adagrad ", " adafactor ", " rmsprop ", " lamb ", " optimizer")},

    {KT_CATEGORY_COMMUNICATION,
     ANY(" nccl", " rccl", " msccl", " nvshmem", " deep ep ", " all reduce ", "allreduce",
         " all gather ", "allgather", " reduce scatter ", " all to all ", "alltoall", " send recv ",
         " cross device reduce ", " collective permute ", " userbuffers ")},

    /* These hold a word of a later rule that would mislead. */
    {KT_CATEGORY_COPY, ANY(" reshape and cache ", " concat and cache ", " append paged ",
                           " nchw to ", " nhwc to ", " add padding ", " tensor transform ")},
    {KT_CATEGORY_ELEMENTWISE, ANY(" rope ", " rotary ", " act and mul ", " distribution ")},
    {KT_CATEGORY_REDUCTION, ANY("pool ", " pooling ", " embedding backward ", " sum and scatter ",
                                " indexing backward ", " embedding bag ", " sampling ")},

    {KT_CATEGORY_ATTENTION,
     ANY(ATTENTION, " flash ", " paged kv ", " ragged kv ", " with kv cache ", " merge states ",
         " fa split ", " dot do o ", " convert dq ", " xqa ")},
    {KT_CATEGORY_CONVOLUTION,
     ANY(CONVOLUTION, " implicit gemm ", "winograd", " im 2 col ", " col 2 im ", " vol 2 col ",
         " depthwise ", " scudnn ", " hcudnn ", " icudnn ", " fft 2 d ", " dse ", " flip filter ",
         " mult and sum complex ")},
    {KT_CATEGORY_CONVOLUTION, ANY(" cudnn "), ANY(" trt ", " relu ", " ldg ")},
    {KT_CATEGORY_MATRIX,
     ANY("gemm", "gemv", " nvjet ", "matmul", " mat mul ", " mul mat ", " matrix mul", " matvec ",
         " mm ", " bmm ", " addmm ", " split k ", " split kreduce ", " splitk ", " xmma ",
         " cublas", " cusparse", " marlin ", " machete ", " fused moe ", "trsm", "trsv ", "syrk",
         "getrf", "potrf", "geqrf", "spmv", "spmm", "csrmv", " dot kernel ", " out prod ",
         " batched ptrs ", "laswp", " ipiv ", " create pivot ", " myl fc")},
    {KT_CATEGORY_NORMALIZATION,
     ANY(NORMALIZATION, " norm ", " normaliz", " bn fw ", " bn bw ", " ln fwd ", " ln bwd ",
         " gamma beta ", " rowwise moments ", " fused params ", " internal gradients ",
         " cu compute grad input ")},
    {KT_CATEGORY_REDUCTION,
     ANY(" reduce ", " reduction ", " sum ", " mean ", " argmax ", " argmin ", " arg max ", "sort ",
         " scan ", " cumsum ", " topk ", " top k ", " mbtopk ", " histogram ", " loss ",
         " cross entropy ", " compute grad weight ", " segment", " cub ", " cupy max ",
         " cupy min ", " moe align ", " myl mea")},
    {KT_CATEGORY_COPY, ANY(MOVING, " cpy ", "memcpy", "memset", " fill ", " cat array ", " cast ",
                           " index select ", " embedding ", " get rows ", " set rows ", " permut",
                           " reformat ", " repeat ", " roll ", " flip ", " triu ")},
    {KT_CATEGORY_ELEMENTWISE,
     ANY("elementwise", "pointwise", " eltwise ", " element wise ", " fusion ", " wrapped ",
         " myl ", " cupy ", " eigen meta ", " op tensor ", " bcast ", " unary ", " binary ",
         " add ", " sub ", " mul ", " div ", " multiply ", " scale ", " scal ", "axpy ", " bias ",
         "relu ", "gelu ", " silu ", "glu ", " sigmoid ", " tanh ", " activation ", " dropout ",
         " clamp ", " sqr ", " sqrt ", " exp ", " mask ", "quant ", "quantize ", " upsample ",
         " upscale ", " arange ", " random ", " philox ")},

    /* What is left of a library is its main work. */
    {KT_CATEGORY_CONVOLUTION, ANY(" cudnn ")},
    {KT_CATEGORY_MATRIX, ANY(" cutlass ")},
};

/* The namespaces of launchers whose template argument is the real kernel. */
static const char *const *const launchers = ANY(" cutlass ", " xmma ");

enum { ALL_ARGUMENTS = -1, DEEPEST_KERNEL = 3 };

struct words {
    char text[1024]; /* What tells a name's category comes early in it. */
};

static bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static bool is_lower(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Whether a word starts at `at`, which follows a letter or a digit. */
static bool starts_word(const char *at)
{
    return is_digit(at[0]) != is_digit(at[-1]) ||
           (is_upper(at[0]) && (is_lower(at[-1]) || is_lower(at[1])));
}

/* The words that lie inside so many angle brackets and no parentheses, each between spaces. */
static void find_words(struct words *words, const char *name, int depth)
{
    char *end = words->text, *last = words->text + sizeof words->text - sizeof " x ";
    int angles = 0, parentheses = 0;

    *end++ = ' ';
    for (const char *at = name; *at && end < last; at++) {
        parentheses += (*at == '(') - (*at == ')' && parentheses);
        if (!parentheses)
            angles += (*at == '<') - (*at == '>' && angles);
        bool wanted = !parentheses && (depth == ALL_ARGUMENTS ? angles > 0 : angles == depth) &&
                      (is_upper(*at) || is_lower(*at) || is_digit(*at));
        if (end[-1] != ' ' && (!wanted || starts_word(at)))
            *end++ = ' ';
        if (wanted)
            *end++ = (char)(is_upper(*at) ? *at - 'A' + 'a' : *at);
    }
    memcpy(end, " ", sizeof " ");
}

static bool holds_any(const struct words *words, const char *const *phrases)
{
    while (*phrases && !strstr(words->text, *phrases))
        phrases++;
    return *phrases;
}

static bool arguments_hold_any(const char *name, const char *const *phrases)
{
    struct words arguments;
    find_words(&arguments, name, ALL_ARGUMENTS);
    return holds_any(&arguments, phrases);
}

static enum kt_category match(const struct words *words, const char *name)
{
    for (const struct rule *rule = rules; rule < rules + KT_LENGTH(rules); rule++)
        if (holds_any(words, rule->name) && (!rule->also || holds_any(words, rule->also)) &&
            (!rule->arguments || arguments_hold_any(name, rule->arguments)))
            return rule->category;
    return KT_CATEGORY_OTHER;
}

enum kt_category kt_category_of_name(const char *name)
{
    struct words function, inner;
    enum kt_category category = KT_CATEGORY_OTHER;

    find_words(&function, name, 0);
    int deepest = holds_any(&function, launchers) ? DEEPEST_KERNEL : 0;
    for (int depth = 1; depth <= deepest && category == KT_CATEGORY_OTHER; depth++) {
        find_words(&inner, name, depth);
        category = match(&inner, name);
    }
    return category == KT_CATEGORY_OTHER ? match(&function, name) : category;
}

enum kt_category kt_category_of(const struct kt_kernel_row *row)
{
    if (kt_kinds[row->kind].has_bytes)
        return KT_CATEGORY_COPY;
    return kt_kinds[row->kind].has_family ? kt_category_of_name(row->name) : KT_CATEGORY_OTHER;
}
