#include "interpose/process/signals.h"

#include "interpose/process/libc.h"
#include "output/writer_thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* How long an interrupted thread runs on, to leave the lock that it may hold. */
#define STEP_NS 30000

/* The signals that end a healthy program. After a fault, memory cannot be trusted for a report. */
static const int watched[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                              SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};

static atomic_bool installed;
/* The default action as the program last set it, flags and mask included. */
static struct sigaction hidden[KT_LENGTH(watched)];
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
    if (!kt_writer_is_active()) {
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

static void cover_default(int number, struct sigaction *shown)
{
    struct sigaction own = own_action(), before;
    if (kt_libc()->sigaction(number, NULL, &before) != 0 || before.sa_handler != SIG_DFL)
        return;
    *shown = before;
    /* Another thread may have set a handler since. */
    if (kt_libc()->sigaction(number, &own, &before) == 0 && before.sa_handler != SIG_DFL)
        kt_libc()->sigaction(number, &before, NULL);
}

void kt_signals_install(void)
{
    /* The first process of a container ignores the signals that it does not handle. */
    if (getpid() == 1 || atomic_exchange(&installed, true))
        return;
    for (size_t i = 0; i < KT_LENGTH(watched); i++)
        cover_default(watched[i], &hidden[i]);
}

void kt_signals_forked(void)
{
    fatal_signal = 0;
    step_timer.made = false;
}

/* NULL for a signal that has never had ktrace's handler. */
static KT_BEFORE_SANITIZER struct sigaction *hidden_action(int number)
{
    for (size_t i = 0; installed && i < KT_LENGTH(watched); i++)
        if (watched[i] == number)
            return &hidden[i];
    return NULL;
}

/* Programs restore the default before they raise a signal that they have handled. */
static void cover_new_default(int number, struct sigaction *shown)
{
    KT_KEEP_ERRNO;
    /* Not in a child of vfork, which would change its parent's copy of `shown`. */
    if (kt_writer_is_active() || !kt_writer_is_needed())
        cover_default(number, shown);
}

KT_EXPORT KT_BEFORE_SANITIZER int sigaction(int sig, const struct sigaction *act,
                                            struct sigaction *oact)
{
    struct sigaction *shown = hidden_action(sig);
    int result = kt_libc()->sigaction(sig, act, oact);

    if (shown && result == 0 && oact && oact->sa_sigaction == on_signal)
        *oact = *shown;
    if (shown && result == 0 && act)
        cover_new_default(sig, shown);
    return result;
}

static sighandler_t set_handler(__typeof__(signal) *set, int number, sighandler_t handler)
{
    struct sigaction *shown = hidden_action(number);
    struct sigaction before = {.sa_handler = set(number, handler)};

    if (shown && handler == SIG_DFL)
        cover_new_default(number, shown);
    return before.sa_sigaction == on_signal ? SIG_DFL : before.sa_handler;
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
