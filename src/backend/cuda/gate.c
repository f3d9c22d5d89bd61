#include "backend/cuda/gate.h"

#include "base/thread.h"
#include "core/model/notes.h"

#include <sys/mman.h>

#define LONGEST_SHUT_NS (2 * KT_MILLISECOND)
#define FIRST_BACK_OFF_NS (20 * KT_MILLISECOND)
#define LONGEST_BACK_OFF_NS (60 * KT_SECOND)
enum { IDLE_LOOKS_BEFORE_LEAVING = 1000, SMOOTH_LAUNCHES_TO_HALVE_BACK_OFF = 1024 };

static _Atomic(struct kt_gates *) all_gates;
static atomic_bool watching, gate_was_shut;

static bool lift(struct kt_gate *gate, uint32_t shut)
{
    uint32_t before = shut - 1;
    return atomic_compare_exchange_strong(&gate->opened, &before, shut);
}

/* Returns whether any gate is in use. */
static bool open_stalled_gates(void)
{
    uint64_t now_ns = kt_now_ns();
    bool in_use = atomic_exchange(&gate_was_shut, false);

    for (struct kt_gates *gates = all_gates; gates; gates = gates->next) {
        for (struct kt_gate *gate = gates->page; gate < gates->page + KT_GATES; gate++) {
            uint32_t shut = gate->shut;
            if (shut != gate->opened && now_ns > gate->shut_at_ns + LONGEST_SHUT_NS)
                lift(gate, shut);
            in_use |= gate->taken;
        }
    }
    return in_use;
}

/* The watchdog calls no driver and takes no lock, so what stalls a launch cannot stall it. It
 * leaves when idle, or a program whose main ends with pthread_exit would never end. */
static void watch(void)
{
    do {
        for (int idle = 0; idle < IDLE_LOOKS_BEFORE_LEAVING;) {
            nanosleep(&(struct timespec){.tv_nsec = KT_MILLISECOND}, NULL);
            idle = open_stalled_gates() ? 0 : idle + 1;
        }
        watching = false;
        /* A launch may have taken a gate while `watching` still held. */
    } while (open_stalled_gates() && !atomic_exchange(&watching, true));
}

static bool start_watchdog(void)
{
    static const struct kt_thread watchdog = {"ktrace-gate", watch};

    if (!gate_was_shut)
        gate_was_shut = true;
    if (watching)
        return true;
    /* Set only once the thread exists, so that no gate counts on one that fails to start. Two
     * launches may each start one, which does no harm. */
    if (!kt_thread_start(&watchdog))
        return false;
    watching = true;
    return true;
}

static void give_up(struct kt_gates *gates)
{
    gates->usable = false;
    kt_note_lasting("cuda-no-gate",
                    "ktrace could not hold streams shut around launches, for lack of stream memory "
                    "operations, memory or a thread. Short kernels on an idle stream read high.");
}

void kt_gates_prepare(struct kt_gates *gates)
{
    size_t bytes = KT_GATES * sizeof *gates->page;

    gates->resume_at_ns = gates->back_off_ns = 0;
    if (!gates->page) {
        void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED) {
            give_up(gates);
            return;
        }
        gates->page = page;
        gates->next = all_gates;
        while (!atomic_compare_exchange_weak(&all_gates, &gates->next, gates))
            ;
    }
    CUresult result =
        kt_driver.cuMemHostRegister_v2(gates->page, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    gates->usable =
        (result == CUDA_SUCCESS || result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) &&
        KT_CALL(cuMemHostGetDevicePointer_v2, &gates->device_page, gates->page, 0);
    if (!gates->usable)
        give_up(gates);
}

static bool queue_wait(CUstream stream, CUdeviceptr word, uint32_t value)
{
    if (kt_driver.cuStreamWaitValue32_v2)
        return KT_CALL(cuStreamWaitValue32_v2, stream, word, value, CU_STREAM_WAIT_VALUE_GEQ);
    return KT_CALL(cuStreamWaitValue32, stream, word, value, CU_STREAM_WAIT_VALUE_GEQ);
}

struct kt_gate *kt_gate_shut(struct kt_gates *gates, CUstream stream, uint64_t now_ns)
{
    size_t index = 0;

    if (!gates->usable || now_ns < gates->resume_at_ns)
        return NULL;
    while (index < KT_GATES && atomic_exchange(&gates->page[index].taken, true))
        index++;
    if (index == KT_GATES)
        return NULL;

    struct kt_gate *gate = &gates->page[index];
    gate->shut_at_ns = now_ns;
    uint32_t shut = ++gate->shut;
    if (start_watchdog() && queue_wait(stream, gates->device_page + index * sizeof *gate, shut))
        return gate;
    kt_gate_open(gates, gate);
    give_up(gates);
    return NULL;
}

bool kt_gate_open(struct kt_gates *gates, struct kt_gate *gate)
{
    bool in_time = lift(gate, gate->shut);
    gate->taken = false;

    /* Shrink the back-off again, or rare stalls on a busy host would add up over a long run. */
    if (in_time && gates->back_off_ns &&
        ++gates->smooth_launches % SMOOTH_LAUNCHES_TO_HALVE_BACK_OFF == 0)
        gates->back_off_ns = gates->back_off_ns / 2;
    return in_time;
}

void kt_gates_back_off(struct kt_gates *gates, uint64_t now_ns)
{
    uint64_t back_off_ns = 2 * gates->back_off_ns;
    if (back_off_ns < FIRST_BACK_OFF_NS)
        back_off_ns = FIRST_BACK_OFF_NS;
    if (back_off_ns > LONGEST_BACK_OFF_NS)
        back_off_ns = LONGEST_BACK_OFF_NS;
    gates->back_off_ns = back_off_ns;
    gates->resume_at_ns = now_ns + back_off_ns;
    gates->smooth_launches = 0;
}

void kt_gates_forget(void)
{
    all_gates = NULL;
    watching = false;
}
