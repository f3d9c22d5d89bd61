/* The virtual clock, which only calls, waits and sleeps move, and the waits on the device that run
 * out. Real time never moves it, so that a busy machine changes no reading. */
#include "driver/operation.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum {
    NAP_NS = 50000,
    /* Later queries in a row take ever longer, so that a loop of them soon ends. */
    QUICK_POLLS = 64,
    LONGEST_POLL_NS = 1000000,
    /* The device's thread counts ticks with no new work. */
    TICK_NS = 5000000,
    LULL_TICKS = 40,
    STUCK_TICKS = 2000,
    IDLE_TICKS = 20,
};

static struct {
    _Alignas(64) _Atomic uint64_t now_ns;
    unsigned polls, quiet_ticks;
    bool device_awake;
    const struct obstacle *locked_wait; /* Of the thread that waits with the lock held. */
} host;

/* nanosleep may be the virtual one. */
static void nap(long ns)
{
    clock_nanosleep(CLOCK_REALTIME, 0, &(struct timespec){.tv_nsec = ns}, NULL);
}

uint64_t engine_now_ns(void)
{
    return atomic_load_explicit(&host.now_ns, memory_order_relaxed);
}

/* A shut gate runs out only while its own thread is kept from opening it. */
static uint64_t deadline_ns(const struct operation *held)
{
    if (held->work.step == STEP_JOB && held->work.job.limit_ns)
        return held->start_ns + held->work.job.limit_ns;
    if (held->work.step != STEP_GATE)
        return NEVER;
    if (held->state == GATE_QUEUED)
        return later(held->start_ns + GATE_QUEUED_LIMIT_NS, held->state_ns);
    if (held->state == GATE_VACANT)
        return held->start_ns + GATE_VACANT_LIMIT_NS;
    const struct obstacle *obstacle =
        host.locked_wait && held->obstacle->at_lock ? host.locked_wait : held->obstacle;
    return obstacle->waits ? later(held->start_ns, obstacle->since_ns) + GATE_SHUT_LIMIT_NS : NEVER;
}

static struct operation *first_to_give_up(uint64_t *when_ns)
{
    struct operation *first = NULL;
    *when_ns = NEVER;
    for (struct operation *held = engine_held(); held; held = held->next) {
        uint64_t ns = deadline_ns(held);
        if (ns < *when_ns)
            first = held, *when_ns = ns;
    }
    return first;
}

static void set_clock(uint64_t ns)
{
    atomic_store_explicit(&host.now_ns, later(engine_now_ns(), ns), memory_order_relaxed);
}

static void move_to(uint64_t target_ns)
{
    uint64_t when_ns;
    for (struct operation *held; (held = first_to_give_up(&when_ns)) && when_ns <= target_ns;) {
        set_clock(when_ns);
        engine_give_up(held, when_ns);
    }
    set_clock(target_ns);
    stamps_publish(engine_now_ns());
}

void engine_spend(uint64_t host_ns)
{
    move_to(engine_now_ns() + host_ns);
}

void engine_skip(uint64_t ns)
{
    set_clock(engine_now_ns() + ns);
}

bool operation_poll(const struct operation *operation)
{
    uint64_t ns = HOST_QUERY_NS;
    for (unsigned i = QUICK_POLLS; i < host.polls && ns < LONGEST_POLL_NS; i++)
        ns *= 2;
    engine_spend(ns);
    bool over = operation_is_over(operation);
    host.polls += !over;
    return over;
}

/* Work that another thread is about to set free. */
static bool expects_a_thread(void)
{
    for (const struct operation *held = engine_held(); held; held = held->next)
        if (held->work.step == STEP_HOST ||
            (held->work.step == STEP_GATE && deadline_ns(held) == NEVER))
            return true;
    return false;
}

static void wait_a_moment(bool locked)
{
    uint64_t when_ns;
    struct operation *held = first_to_give_up(&when_ns);
    if (held && (held->work.step == STEP_GATE || !expects_a_thread())) {
        move_to(when_ns);
        return;
    }
    if (!locked)
        driver_unlock();
    nap(NAP_NS);
    if (!locked)
        driver_lock();
    engine_advance();
}

static void begin_wait(bool locked)
{
    thread.obstacle->waits = true;
    thread.obstacle->since_ns = engine_now_ns();
    host.locked_wait = locked ? thread.obstacle : NULL;
}

static void end_wait(uint64_t end_ns)
{
    move_to(end_ns);
    thread.obstacle->waits = false;
    host.locked_wait = NULL;
}

void operation_wait(struct operation *operation)
{
    if (!operation)
        return;
    operation->references++;
    begin_wait(false);
    while (!operation->ran)
        wait_a_moment(false);
    end_wait(operation->end_ns);
    operation_release(operation);
}

static void wait_until_idle(CUcontext context, bool locked)
{
    begin_wait(locked);
    while (context->unrun)
        wait_a_moment(locked);
    end_wait(context->last_end_ns);
}

void context_wait(CUcontext context)
{
    wait_until_idle(context, false);
}

void context_wait_locked(CUcontext context)
{
    wait_until_idle(context, true);
}

/* For a host that watches memory and makes no call. This leaves the clock as it is. */
static void run_ahead(void)
{
    bool stuck = host.quiet_ticks > STUCK_TICKS;
    for (struct operation *held = engine_held(); held;) {
        bool shut = held->state == GATE_SHUT;
        if (held->work.step == STEP_GATE && (stuck || (!shut && engine_is_watched()))) {
            engine_give_up(held, shut ? held->start_ns + GATE_SHUT_LIMIT_NS : deadline_ns(held));
            held = engine_held();
        } else {
            held = held->next;
        }
    }
    if (host.quiet_ticks > LULL_TICKS)
        stamps_publish(NEVER);
}

/* The thread ends when the device has long been idle. */
static void *device_thread(void *unused)
{
    driver_lock();
    while (engine_held() || stamps_are_pending() || host.quiet_ticks < IDLE_TICKS) {
        driver_unlock();
        nap(TICK_NS);
        driver_lock();
        engine_advance();
        if (host.quiet_ticks++)
            run_ahead();
    }
    host.device_awake = false;
    driver_unlock();
    return unused;
}

void start_driver_thread(void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    pthread_t started;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&started, NULL, run, argument) != 0)
        misuse("cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_detach(started);
}

void clock_wake_device(void)
{
    if (!host.device_awake)
        start_driver_thread(device_thread, NULL);
    host.device_awake = true;
}

void clock_note_submission(void)
{
    host.polls = host.quiet_ticks = 0;
}
