#include "backend/cuda/timer/stamps.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { WARP_THREADS = 32 };

/* clang-format off */
#define KERNELS(target, START_NEXT, AWAIT_EARLIER, POSTDATE, SETTLE)    \
    target                                                              \
    ".address_size 64\n"                                                \
    ".visible .entry ktrace_stamp(.param .u64 place)\n"                 \
    "{\n"                                                               \
    "    .reg .u64 to, now;\n"                                          \
    "    ld.param.u64 to, [place];\n"                                   \
         START_NEXT("") AWAIT_EARLIER("")                               \
    "    mov.u64 now, %globaltimer;\n"                                  \
    "    st.volatile.global.u64 [to], now;\n"                           \
    "    ret;\n"                                                        \
    "}\n"                                                               \
    ".visible .entry ktrace_double_stamp(.param .u64 place)\n"          \
    "{\n"                                                               \
    "    .reg .u64 to, early, now;\n"                                   \
    "    ld.param.u64 to, [place];\n"                                   \
    "    mov.u64 early, %globaltimer;\n"                                \
         START_NEXT("")                                                 \
    "    st.volatile.global.u64 [to + 8], early;\n"                     \
         AWAIT_EARLIER("")                                              \
    "    mov.u64 now, %globaltimer;\n"                                  \
    "    st.volatile.global.u64 [to], now;\n"                           \
    "    ret;\n"                                                        \
    "}\n"                                                               \
    ".visible .entry ktrace_gate(.param .u64 place, .param .u64 end)\n" \
    "{\n"                                                               \
    "    .reg .u64 pair, began, now, waited, patience, seen;\n"         \
    "    .reg .u32 state, overlaps, thread;\n"                          \
    "    .reg .pred is, done, early, held, settles;\n"                  \
    "    mov.u32 thread, %tid.x;\n"                                     \
    "    setp.eq.u32 is, thread, 0;\n"                                  \
    "    @is bra GATE;\n"                                               \
    "    setp.ne.u32 is, thread, 32;\n"                                 \
    "    @is ret;\n"                                                    \
    "    ld.param.u64 pair, [end];\n"                                   \
         AWAIT_EARLIER("")                                              \
    "    mov.u64 now, %globaltimer;\n"                                  \
    "    st.volatile.global.u64 [pair], now;\n"                         \
    "    ret;\n"                                                        \
    "GATE:\n"                                                           \
    "    ld.param.u64 pair, [place];\n"                                 \
    "    mov.u64 began, %globaltimer;\n"                                \
    "    mov.pred held, 0;\n"                                           \
    "POLL:\n"                                                           \
    "    ld.volatile.global.v2.u32 {state, overlaps}, [pair + 16];\n"   \
    "    setp.eq.u32 is, state, 0;\n"                                   \
    "    selp.u64 patience, " KT_TEXT_OF(KT_GATE_SHUT_NS) ", "             \
                              KT_TEXT_OF(KT_GATE_AJAR_NS) ", is;\n"        \
    "    setp.eq.u32 is, state, 3;\n"                                   \
    "    selp.u64 patience, " KT_TEXT_OF(KT_GATE_VACANT_NS) ", patience, is;\n"\
    "    mov.u64 now, %globaltimer;\n"                                  \
    "    sub.u64 waited, now, began;\n"                                 \
    "    setp.eq.u32 done, state, 2;\n"                                 \
    "    setp.ne.or.u32 held, state, 2, held;\n"                        \
    "    setp.gt.or.u64 done, waited, patience, done;\n"                \
    "    @!done bra POLL;\n"                                            \
    "    setp.ne.or.u32 early, overlaps, 0, is;\n"                      \
         AWAIT_EARLIER("@!early")                                       \
    "    mov.u64 now, %globaltimer;\n"                                  \
         POSTDATE                                                       \
    "    cvt.u64.u32 seen, state;\n"                                    \
    "    and.b64 now, now, -4;\n"                                       \
    "    or.b64 now, now, seen;\n"                                      \
    "    st.volatile.global.u64 [pair], now;\n"                         \
         SETTLE                                                         \
         START_NEXT("@early") AWAIT_EARLIER("@early")                   \
    "    ret;\n"                                                        \
    "}\n"

/* A stamp lets the next kernel start at once, so that the program's own dependent launch still
 * overlaps the kernel before the stamp. It never ends before that kernel, whose results the
 * dependent launch waits for. */
#define LAUNCH_DEPENDENTS(guard) "    " guard " griddepcontrol.launch_dependents;\n"
#define WAIT(guard) "    " guard " griddepcontrol.wait;\n"
#define NOTHING(guard)
/* While the host is launching, a kernel behind a gate that has just written starts up to 0.8 us
 * late, at random. So the gate stamps a time to come, flushes that, and leaves at that time. A
 * dependent launch that was already queued is spared this, to keep its overlap. So are older GPUs:
 * their clocks step by 1 us, and a start that waited for a step would skew every reading. */
#define POSTDATE_START                                                  \
    "    setp.eq.and.u32 held, state, 2, held;\n"                       \
    "    not.pred settles, early;\n"                                    \
    "    or.pred settles, settles, held;\n"                             \
    "    @settles add.u64 now, now, " KT_TEXT_OF(KT_GATE_SETTLING_NS) ";\n"
#define LEAVE_AT_START                                                  \
    "    @!settles bra LEAVE;\n"                                        \
    "    membar.sys;\n"                                                 \
    "SETTLE:\n"                                                         \
    "    mov.u64 waited, %globaltimer;\n"                               \
    "    sub.u64 waited, now, waited;\n"                                \
    "    setp.le.u64 is, waited, 2*" KT_TEXT_OF(KT_GATE_SETTLING_NS) ";\n"\
    "    @is bra SETTLE;\n"                                             \
    "LEAVE:\n"
static const char programmatic_kernels[] =
    KERNELS(".version 7.8\n.target sm_90\n", LAUNCH_DEPENDENTS, WAIT, POSTDATE_START,
            LEAVE_AT_START);
static const char plain_kernels[] =
    KERNELS(".version 6.0\n.target sm_35\n", NOTHING, NOTHING, "", "");
/* clang-format on */

_Static_assert(offsetof(struct kt_stamp_pair, gate_state) == 16 && KT_GATE_OPEN == 2 &&
                   KT_GATE_VACANT == 3,
               "the gate's code has these as numbers");

static bool map_memory(struct kt_stamps *stamps)
{
    size_t bytes = sizeof *stamps->memory;

    if (!stamps->memory) {
        void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            return false;
        /* After a fork, a write could otherwise move the parent to a copy that the GPU lacks. */
        madvise(pages, bytes, MADV_DONTFORK);
        stamps->memory = pages;
    }
    CUresult result =
        kt_driver.cuMemHostRegister_v2(stamps->memory, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    return (result == CUDA_SUCCESS || result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) &&
           KT_CALL(cuMemHostGetDevicePointer_v2, &stamps->device_memory, stamps->memory, 0);
}

bool kt_stamps_load(struct kt_stamps *stamps, CUdevice device)
{
    int major, least_priority;
    CUmodule module;

    if (!KT_CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                 device) ||
        !KT_CALL(cuCtxGetStreamPriorityRange, &least_priority, &stamps->priority))
        return false;
    stamps->programmatic = major >= 9 && kt_driver.cuLaunchKernelEx;
    stamps->host_minus_gpu_ns = 0;
    /* The module stays until the context goes: unloading it would wait for the device. */
    bool loaded =
        map_memory(stamps) && KT_CALL(cuModuleLoadData, &module,
                                      stamps->programmatic ? programmatic_kernels : plain_kernels);
    dlerror(); /* The driver may have opened its compiler, which the program did not ask for. */
    return loaded && KT_CALL(cuModuleGetFunction, &stamps->gate, module, "ktrace_gate") &&
           KT_CALL(cuModuleGetFunction, &stamps->stamp, module, "ktrace_stamp") &&
           KT_CALL(cuModuleGetFunction, &stamps->double_stamp, module, "ktrace_double_stamp");
}

CUdeviceptr kt_stamps_address(const struct kt_stamps *stamps, const volatile void *place)
{
    return stamps->device_memory + ((uintptr_t)place - (uintptr_t)stamps->memory);
}

/* A gate's second warp is a stamp, to the end of `ended`. Without that, there is one thread. */
static bool queue(const struct kt_stamps *stamps, CUfunction kernel, CUstream stream,
                  const volatile void *place, const struct kt_stamp_pair *ended, bool programmatic)
{
    CUdeviceptr addresses[] = {kt_stamps_address(stamps, place),
                               ended ? kt_stamps_address(stamps, &ended->end) : 0};
    void *arguments[] = {&addresses[0], &addresses[1]};
    unsigned threads = ended ? WARP_THREADS + 1 : 1;

    if (!stamps->programmatic)
        return KT_CALL(cuLaunchKernel, kernel, 1, 1, 1, threads, 1, 1, 0, stream, arguments, NULL);

    /* With the priority, it does not queue for room behind the blocks of another stream. */
    CUlaunchAttribute attributes[] = {
        {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
         {.programmaticStreamSerializationAllowed = 1}},
        {CU_LAUNCH_ATTRIBUTE_PRIORITY, {.priority = stamps->priority}},
    };
    CUlaunchConfig config = {1, 1, 1,      threads,    1,
                             1, 0, stream, attributes, programmatic ? KT_LENGTH(attributes) : 0};
    return KT_CALL(cuLaunchKernelEx, &config, kernel, arguments, NULL);
}

void kt_stamps_set_gate(struct kt_stamp_pair *pair, enum kt_gate_state state, bool overlaps)
{
    atomic_store_explicit(&pair->overlaps, overlaps, memory_order_relaxed);
    pair->gate_state = state;
}

bool kt_stamps_queue_gate(const struct kt_stamps *stamps, CUstream stream,
                          struct kt_stamp_pair *pair, const struct kt_stamp_pair *ended)
{
    atomic_store_explicit(&pair->start, 0, memory_order_relaxed);
    atomic_store_explicit(&pair->end, 0, memory_order_relaxed);
    return queue(stamps, stamps->gate, stream, pair, ended, stamps->programmatic);
}

bool kt_stamps_queue_stamp(const struct kt_stamps *stamps, CUstream stream, _Atomic uint64_t *place,
                           bool programmatic)
{
    return queue(stamps, stamps->stamp, stream, place, NULL, programmatic);
}

/* The two clocks drift, so their difference follows the bounds that the host knows. */
uint64_t kt_stamps_host_ns(struct kt_stamps *stamps, uint64_t start, uint64_t end,
                           uint64_t not_before_ns)
{
    int64_t least_ns = (int64_t)(not_before_ns - start), most_ns = (int64_t)(kt_now_ns() - end);
    int64_t before_ns = stamps->host_minus_gpu_ns;
    int64_t difference_ns = before_ns < most_ns ? before_ns : most_ns;

    if (!before_ns || difference_ns < least_ns)
        difference_ns = least_ns;
    if (difference_ns != before_ns)
        stamps->host_minus_gpu_ns = difference_ns;
    return start + (uint64_t)difference_ns;
}
