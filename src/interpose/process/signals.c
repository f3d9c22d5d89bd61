#include "interpose/process/signals.h"

#include "interpose/process/libc.h"
#include "output/writer_thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* How long an interrupted thread runs on, to leave the lock that it may hold. */
#define STEP_NS 30000

/* The signals that end a healthy program, and a watchdog's. After a fault, memory cannot be trusted
 * for a report. */
static const int watched[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                              SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGABRT};

static atomic_bool installed;
typedef void handler_function(int number, siginfo_t *info, void *context);

/* What the program last set, where one of ktrace's handlers stands in for it. */
static struct hidden {
    struct sigaction default_action; /* Flags and mask included. */
    handler_function *_Atomic one_shot;
} hidden[KT_LENGTH(watched)];
static atomic_int fatal_signal;
static KT_THREAD_LOCAL struct {
    bool made;
    int id;
} step_timer;

static void die_of(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    kt_libc()->sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* Sent while it is blocked, as it is in the handler, it would wait for the handler's end. */
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    syscall(SYS_tgkill, getpid(), gettid(), number);
}

void kt_signals_die(void)
{
    die_of(fatal_signal);
}

void kt_signals_die_if_due(void)
{
    if (!fatal_signal)
        return;
    kt_writer_finish(KT_ENDING_SIGNAL);
    kt_signals_die();
}

/* Whether the program would learn of the signal if the handler returned. */
static bool is_noticeable(const siginfo_t *info, const ucontext_t *context)
{
#if defined(__x86_64__)
    long result = context->uc_mcontext.gregs[REG_RAX];
#elif defined(__aarch64__)
    long result = (long)context->uc_mcontext.regs[0];
#endif
    bool is_sent = info->si_code == SI_USER || info->si_code == SI_TKILL;
    return result == -EINTR || (is_sent && info->si_pid == getpid());
}

/* The C library's timer functions are not async-signal-safe, and the system calls are. */
static bool signal_again_soon(int number)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number};
    event._sigev_un._tid = gettid();
    if (!step_timer.made)
        step_timer.made = syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &step_timer.id) == 0;
    return step_timer.made && syscall(SYS_timer_settime, step_timer.id, 0,
                                      &(struct itimerspec){.it_value.tv_nsec = STEP_NS}, NULL) == 0;
}

/* The interrupted thread may hold a lock that the report needs: the driver's, malloc's or ktrace's.
 * So while the report is stalled, the thread runs on for a moment and is interrupted again. To the
 * program that is the same as a signal that came a little later. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    KT_KEEP_ERRNO;
    int none = 0, cancel_state;
    /* The heap may be what made the program abort, so only the GPU's failure is worth a report. */
    if (number == SIGABRT)
        kt_writer_tell_failure();
    if (number == SIGABRT || !kt_writer_is_active()) {
        die_of(number);
        return;
    }

    atomic_compare_exchange_strong(&fatal_signal, &none, number);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (;;) {
        enum kt_progress progress = kt_writer_await(KT_ENDING_SIGNAL);
        if (progress == KT_WRITER_OVER) {
            kt_signals_die();
            break;
        }
        if (progress == KT_WRITER_STALLED && !is_noticeable(info, context) &&
            signal_again_soon(number))
            break;
    }
    pthread_setcancelstate(cancel_state, NULL);
}

static struct sigaction own_action(void)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    return action;
}

/* NULL for a signal that has never had ktrace's handler. */
static KT_BEFORE_SANITIZER struct hidden *hidden_for(int number)
{
    for (size_t i = 0; installed && i < KT_LENGTH(watched); i++)
        if (watched[i] == number)
            return &hidden[i];
    return NULL;
}

static handler_function on_one_shot_signal;

/* Puts a handler in place of the default action, or of a handler that resets itself to that. */
static void cover(int number)
{
    KT_KEEP_ERRNO;
    struct sigaction own, shown, before;

    if (kt_libc()->sigaction(number, NULL, &shown) != 0)
        return;
    if (shown.sa_handler == SIG_DFL) {
        own = own_action();
        hidden_for(number)->default_action = shown;
    } else if (shown.sa_flags & SA_RESETHAND && shown.sa_handler != SIG_IGN &&
               shown.sa_sigaction != on_one_shot_signal) {
        own = shown;
        own.sa_sigaction = on_one_shot_signal;
        hidden_for(number)->one_shot = shown.sa_sigaction;
    } else {
        return;
    }
    /* Another thread may have set a handler since. */
    if (kt_libc()->sigaction(number, &own, &before) == 0 && before.sa_handler != shown.sa_handler)
        kt_libc()->sigaction(number, &before, NULL);
}

/* Programs restore the default before they raise a signal that they have handled. */
static void cover_again(int number)
{
    /* Not in a child of vfork, which would change its parent's copy of `hidden`. */
    if (kt_writer_is_active() || !kt_writer_is_needed())
        cover(number);
}

/* The kernel has just restored the default, and the handler may raise the signal again, as that of
 * Node.js does. A handler that takes only the number ignores the other two arguments. */
static void on_one_shot_signal(int number, siginfo_t *info, void *context)
{
    handler_function *handler = hidden_for(number)->one_shot;
    cover_again(number);
    handler(number, info, context);
}

void kt_signals_install(void)
{
    /* The first process of a container ignores the signals that it does not handle. */
    if (getpid() == 1 || atomic_exchange(&installed, true))
        return;
    for (size_t i = 0; i < KT_LENGTH(watched); i++)
        cover(watched[i]);
}

void kt_signals_forked(void)
{
    fatal_signal = 0;
    step_timer.made = false;
}

/* Turns an action that the kernel had into the one that the program set. */
static void uncover(const struct hidden *own, struct sigaction *action)
{
    if (action->sa_sigaction == on_signal)
        *action = own->default_action;
    else if (action->sa_sigaction == on_one_shot_signal)
        action->sa_sigaction = own->one_shot;
}

KT_EXPORT KT_BEFORE_SANITIZER int sigaction(int sig, const struct sigaction *act,
                                            struct sigaction *oact)
{
    const struct hidden *own = hidden_for(sig);
    int result = kt_libc()->sigaction(sig, act, oact);

    if (own && result == 0 && oact)
        uncover(own, oact);
    if (own && result == 0 && act)
        cover_again(sig);
    return result;
}

static sighandler_t set_handler(__typeof__(signal) *set, int number, sighandler_t handler)
{
    const struct hidden *own = hidden_for(number);
    struct sigaction before = {.sa_handler = set(number, handler)};

    if (own) {
        uncover(own, &before);
        cover_again(number);
    }
    return before.sa_handler;
}

KT_EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    return set_handler(kt_libc()->signal, sig, handler);
}

/* What `signal` becomes in a program compiled as strict C. */
KT_EXPORT sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return set_handler(kt_libc()->__sysv_signal, sig, handler);
}
