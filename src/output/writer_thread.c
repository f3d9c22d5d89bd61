#include "output/writer_thread.h"

#include "base/message.h"
#include "base/thread.h"
#include "core/live/session.h"
#include "core/model/notes.h"
#include "core/model/options.h"
#include "output/identity.h"
#include "output/publish.h"
#include "output/worker.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long work in flight may take. Launchers follow SIGTERM with SIGKILL after a second. */
#define IN_FLIGHT_NS (2 * KT_SECOND)
#define IN_FLIGHT_AT_SIGNAL_NS (400 * KT_MILLISECOND)
#define ALONE_CHECK_NS (50 * KT_MILLISECOND)

/* Waiting is counted in naps, so time that the process spends stopped does not count. */
enum {
    NAP_NS = 500000,
    NAPS_PER_SLICE = 10,
    SLICES_PER_SECOND = 200,
    STALL_SLICES = 10,
    /* A slow disk looks like a lock, but exit is seldom called with a lock held. */
    IDLE_SLICES_AT_EXIT = 20 * SLICES_PER_SECOND,
    IDLE_SLICES = 5 * SLICES_PER_SECOND,
    FAILURE_NAPS = 10 * SLICES_PER_SECOND * NAPS_PER_SLICE,
    MOST_SLICES = 60 * SLICES_PER_SECOND,
};

static struct state {
    _Atomic pid_t owner;
    sem_t wake;
    atomic_bool started, has_thread, has_clock, main_ended, retired, gave_up;
    _Atomic clockid_t cpu_clock;
    atomic_uint asked, served; /* Sets of enum kt_ending. */
    atomic_uint abrupt_endings;
    atomic_bool must_rewrite;
    atomic_uint failure_checks_asked, failure_checks_served;
    atomic_uint slices, idle_slices;
} state;

static atomic_bool drivers_are_gone;
static void (*_Atomic die_of_signal)(void);

static void collect_last(uint64_t wait_ns)
{
    if (drivers_are_gone)
        return;
    /* When the last thread is in exit, another that came and went would call exit again. */
    if (state.retired)
        kt_session_collect(kt_now_ns() + wait_ns);
    else if (!kt_worker_collect(wait_ns))
        kt_note("collect-blocked", "The driver was busy when the program ended, so the last "
                                   "launches are counted but have no reading.");
}

static void serve(unsigned endings)
{
    if (endings & (KT_ENDING_ABRUPT | KT_ENDING_SIGNAL) && !drivers_are_gone) {
        /* Collecting may block while it holds a lock that a report needs, so save first. */
        kt_publish_files(false);
        collect_last(endings & KT_ENDING_SIGNAL ? IN_FLIGHT_AT_SIGNAL_NS : IN_FLIGHT_NS);
    } else if (endings & KT_ENDING_EXIT_BEGINS) {
        collect_last(IN_FLIGHT_NS);
        drivers_are_gone = true;
    }
    /* Programs often crash in their destructors, so the files do not wait for those. */
    if (endings == KT_ENDING_EXIT_BEGINS)
        kt_publish_files(true);
    else
        kt_publish_last();
}

static void serve_new_endings(void)
{
    unsigned served = state.served, endings = state.asked & ~served;
    if (!endings)
        return;
    /* After a last report the process may end at any moment, so no other is begun. */
    if (!(served & ~KT_ENDING_EXIT_BEGINS))
        serve(endings);
    if (endings & KT_ENDING_SIGNAL)
        die_of_signal();
    state.served |= endings & state.asked;
}

static void run_job(void (*job)(void *))
{
    if (!kt_worker_run(job, NULL))
        job(NULL);
}

static void check_job(void *unused)
{
    (void)unused;
    kt_publish_check_files();
}

static void failure_job(void *unused)
{
    (void)unused;
    kt_publish_failure();
}

static void check_for_failure(void)
{
    unsigned asked = state.failure_checks_asked;
    if (asked == state.failure_checks_served)
        return;
    if (!(state.served & ~KT_ENDING_EXIT_BEGINS)) {
        /* With the least of waits, a source asks its driver but waits for no kernel. */
        if (!drivers_are_gone)
            kt_worker_collect(1);
        run_job(failure_job);
    }
    state.failure_checks_served = asked;
}

static void periodic_job(void *unused)
{
    (void)unused;
    kt_publish_files(false);
}

/* True without /proc too: a process that never ends is worse than a missed periodic report. */
static bool is_last_thread(void)
{
    /* The folder's own two links, this thread, and the main thread, which stays listed. */
    struct stat tasks;
    return state.main_ended && (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink <= 4);
}

static void sleep_until(uint64_t due_ns)
{
    uint64_t check_ns = kt_now_ns() + ALONE_CHECK_NS;
    if (state.main_ended && check_ns < due_ns)
        due_ns = check_ns;
    sem_clockwait(&state.wake, CLOCK_MONOTONIC,
                  &(struct timespec){(time_t)(due_ns / KT_SECOND), (long)(due_ns % KT_SECOND)});
}

/* Gaps grow with the run, so a process that ends unseen loses only a share of it. */
static uint64_t next_report_ns(uint64_t first_call_ns)
{
    static const struct pace {
        uint64_t least_gap_ns, run_per_gap;
    } usual = {500 * KT_MILLISECOND, 1}, always_unseen = {2 * KT_MILLISECOND, 8};
    const struct pace *pace = kt_run.is_go ? &always_unseen : &usual;
    uint64_t interval_ns = kt_settings()->interval_ns, now_ns = kt_now_ns();
    uint64_t gap_ns = (now_ns - first_call_ns) / pace->run_per_gap;

    if (!interval_ns || state.asked)
        return INT64_MAX;
    if (gap_ns < pace->least_gap_ns)
        gap_ns = pace->least_gap_ns;
    return now_ns + (gap_ns < interval_ns ? gap_ns : interval_ns);
}

static void run(void)
{
    uint64_t first_call_ns = kt_now_ns(), due_ns = next_report_ns(first_call_ns);
    clockid_t cpu_clock;

    if (pthread_getcpuclockid(pthread_self(), &cpu_clock) == 0) {
        state.cpu_clock = cpu_clock;
        state.has_clock = true;
    }
    if (!state.asked)
        run_job(check_job);
    for (; !is_last_thread(); sleep_until(due_ns)) {
        check_for_failure();
        serve_new_endings();
        if (!atomic_exchange(&state.must_rewrite, false) && kt_now_ns() < due_ns)
            continue;
        if (!state.asked && !drivers_are_gone)
            kt_worker_collect(0);
        if (!state.asked)
            run_job(periodic_job);
        due_ns = next_report_ns(first_call_ns);
    }
    state.retired = true;
    state.has_thread = false;
}

static bool start_thread(void)
{
    static const struct kt_thread thread = {"ktrace-writer", run, KT_LARGE_STACK_BYTES};
    state.has_thread = true;
    if (!kt_thread_start(&thread))
        state.has_thread = false;
    return state.has_thread;
}

void kt_writer_when_needed(void (*first_call)(void))
{
    kt_session_on_first_call(first_call);
    /* The constructors of the program's libraries run before those of a preloaded one. */
    if (kt_session_has_calls())
        first_call();
}

void kt_writer_start(void (*die)(void))
{
    if (atomic_exchange(&state.started, true))
        return;
    die_of_signal = die;
    kt_publish_prepare();
    sem_init(&state.wake, 0, 0);
    if (!start_thread()) {
        kt_warn("cannot start a thread, so there will be a report only if the program calls exit");
        kt_note_lasting("no-writer", "ktrace could not start its thread, so it wrote no periodic "
                                     "reports.");
    }
    state.owner = getpid();
}

void kt_writer_forked(void)
{
    kt_identity_forked();
    kt_publish_forked();
    kt_worker_forked();
    state = (struct state){0};
}

void kt_writer_main_thread_ended(void)
{
    state.main_ended = true;
    if (kt_writer_is_active())
        sem_post(&state.wake);
}

bool kt_writer_is_needed(void)
{
    return kt_session_has_calls();
}

bool kt_writer_is_active(void)
{
    return state.owner && state.owner == getpid();
}

bool kt_writer_may_collect(void)
{
    return !drivers_are_gone;
}

void kt_writer_stop_collecting(void)
{
    drivers_are_gone = true;
}

static uint64_t thread_cpu_ns(void)
{
    struct timespec used = {0};
    if (state.has_clock)
        clock_gettime(state.cpu_clock, &used);
    return (uint64_t)used.tv_sec * KT_SECOND + (uint64_t)used.tv_nsec;
}

static void give_up(void)
{
    static const char message[] = "ktrace: the last report is blocked, so the files keep the one "
                                  "before it, if there was one\n";
    /* A full pipe on stderr may be what blocks the report. */
    if (!atomic_exchange(&state.gave_up, true) &&
        poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) == 1)
        kt_write_stderr(message, sizeof message - 1);
}

static bool is_exit(enum kt_ending ending)
{
    return ending == KT_ENDING_EXIT_BEGINS || ending == KT_ENDING_EXIT_ENDS;
}

enum kt_progress kt_writer_await(enum kt_ending ending)
{
    if (!state.has_thread || state.gave_up)
        return KT_WRITER_OVER;
    if (!(atomic_fetch_or(&state.asked, ending) & ending)) {
        state.slices = state.idle_slices = 0;
        sem_post(&state.wake);
    }

    uint64_t cpu_ns = thread_cpu_ns();
    for (int nap = 0; nap < NAPS_PER_SLICE; nap++) {
        if (state.served & ending)
            return KT_WRITER_OVER;
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
    if (thread_cpu_ns() - cpu_ns > NAP_NS)
        state.idle_slices = 0;
    if (++state.slices > MOST_SLICES ||
        ++state.idle_slices > (is_exit(ending) ? IDLE_SLICES_AT_EXIT : IDLE_SLICES))
        give_up();
    return state.idle_slices > STALL_SLICES ? KT_WRITER_STALLED : KT_WRITER_WORKING;
}

void kt_writer_finish(enum kt_ending ending)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    state.abrupt_endings += ending == KT_ENDING_ABRUPT;
    /* With no thread to be had, only the main thread is known to have a large stack. */
    if (is_exit(ending) && !state.has_thread &&
        (state.retired || (!start_thread() && gettid() == getpid()))) {
        state.asked |= ending;
        serve_new_endings();
    }
    while (kt_writer_await(ending) != KT_WRITER_OVER)
        ;
    pthread_setcancelstate(cancel_state, NULL);
}

void kt_writer_tell_failure(void)
{
    KT_KEEP_ERRNO;
    int cancel_state;

    if (!kt_writer_is_active() || !state.has_thread || state.gave_up ||
        !kt_session_may_have_failed())
        return;
    unsigned asked = ++state.failure_checks_asked;
    sem_post(&state.wake);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (int nap = 0; nap < FAILURE_NAPS && (int)(state.failure_checks_served - asked) < 0; nap++)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

void kt_writer_resume(void)
{
    if (--state.abrupt_endings)
        return;
    state.asked &= ~KT_ENDING_ABRUPT;
    state.served &= ~KT_ENDING_ABRUPT;
    state.gave_up = false;
    state.must_rewrite = true;
    sem_post(&state.wake);
}
