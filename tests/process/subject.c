/* Does what its arguments say, in order, so that each test spells out its own program:
 *
 *     subject launch:a:3 fork { launch:b:1 } wait _exit:7
 *
 * Without the probe library preloaded, the steps that need it do nothing. */
#include "../before_fork.h"
#include "probe.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma weak probe_launch
#pragma weak probe_tear_down
#pragma weak probe_run_forever
#pragma weak probe_lock
#pragma weak probe_unlock

static struct {
    char *self;
    char **at_exit, **at_end, **on_signal;
    sem_t posted;
} program;

struct step {
    char name[32], text[512];
    int number;
    char **block; /* The words after its opening brace. */
};

static void run(char **words);

static void say(const char *text)
{
    if (writev(STDOUT_FILENO, (struct iovec[]){{(char *)text, strlen(text)}, {"\n", 1}}, 2) < 0)
        abort();
}

static void run_at_exit(void)
{
    run(program.at_exit);
}

static void run_at_end(void)
{
    run(program.at_end);
}

static void run_on_signal(int number)
{
    (void)number;
    run(program.on_signal);
}

static void *run_thread(void *words)
{
    run(words);
    return NULL;
}

/* Is nearly always inside the lock. */
static void churn(const char *lock)
{
    enum probe_lock which = strcmp(lock, "core") == 0 ? PROBE_CORE_LOCK : PROBE_DRIVER_LOCK;
    for (;;) {
        if (strcmp(lock, "malloc") == 0) {
            void *volatile block = malloc(100000);
            free(block);
            continue;
        }
        probe_lock(which);
        for (volatile int i = 0; i < 100; i++)
            ;
        probe_unlock(which);
    }
}

/* Runs the words after the step's own in a new image of this program. */
static void replace(const char *how, char **rest)
{
    char *argv[] = {program.self, rest[0], NULL};
    char *preload_only[2] = {NULL}, *self = program.self;

    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", 11) == 0)
            preload_only[0] = *entry;
    if (strcmp(how, "execl") == 0)
        execl(self, self, rest[0], NULL);
    if (strcmp(how, "execlp") == 0)
        execlp(self, self, rest[0], NULL);
    if (strcmp(how, "execle") == 0)
        execle(self, self, rest[0], NULL, environ);
    if (strcmp(how, "execv") == 0)
        execv(self, argv);
    if (strcmp(how, "execvp") == 0)
        execvp(self, argv);
    if (strcmp(how, "execvpe") == 0)
        execvpe(self, argv, environ);
    if (strcmp(how, "execve") == 0)
        execve(self, argv, environ);
    if (strcmp(how, "fexecve") == 0)
        fexecve(open(self, O_RDONLY), argv, environ);
    if (strcmp(how, "execveat") == 0)
        execveat(AT_FDCWD, self, argv, environ, 0);
    if (strcmp(how, "bare") == 0)
        execve(self, argv, preload_only);
    abort();
}

static const char *name_of(sighandler_t handler)
{
    return handler == SIG_DFL ? "default" : handler == run_on_signal ? "own" : "other";
}

static void show_action(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    dprintf(STDOUT_FILENO, "%s %d\n", name_of(action.sa_handler),
            action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_RESETHAND));
    say(name_of(signal(number, SIG_DFL)));
    say(name_of(__sysv_signal(number, SIG_DFL)));
}

static void show_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    dprintf(STDOUT_FILENO, "%d threads\n", count);
}

/* As a daemon does, over and over. Fails if anyone else writes to its file, or closes it. */
static void reuse_descriptors(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        close_range(3, ~0U, 0);
        int file = open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600);
        usleep(200);
        if (file != 3 || lseek(file, 0, SEEK_END) != 0)
            abort();
    }
}

static void wait_for_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    say("ready");
    sigwait(&only, &number);
    say(sigabbrev_np(number));
}

static void try_exec(const char *path)
{
    execl(path, path, NULL);
    say(strerrorname_np(errno));
}

static void vfork_and_exit(void)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested. */
    if (vfork() == 0)
        _exit(0);
}

#define ON(word, action)                 \
    if (strcmp(step->name, word) == 0) { \
        action;                          \
        return true;                     \
    }

static bool do_probe_step(const struct step *step)
{
    bool loaded = probe_launch;
    ON("launch", for (int i = 0; loaded && i < step->number; i++) probe_launch(step->text, true))
    ON("dispatch", if (loaded) probe_launch(step->text, false))
    ON("tear_down", if (loaded) probe_tear_down())
    ON("run_forever", if (loaded) probe_run_forever())
    ON("lock_core", if (loaded) probe_lock(PROBE_CORE_LOCK))
    ON("lock_driver", if (loaded) probe_lock(PROBE_DRIVER_LOCK))
    ON("churn", if (loaded) churn(step->text))
    return false;
}

static bool do_ending_step(const struct step *step)
{
    ON("exit", exit(step->number))
    ON("_exit", _exit(step->number))
    ON("_Exit", _Exit(step->number))
    ON("quick_exit", quick_exit(step->number))
    ON("exit_group", syscall(SYS_exit_group, step->number))
    ON("pthread_exit", pthread_exit(NULL))
    ON("raise", raise(step->number))
    ON("abort", abort())
    ON("daemon", if (daemon(1, 1) != 0) abort())
    ON("exec", replace(step->text, step->block))
    ON("try_exec", try_exec(step->text))
    ON("at_exit", program.at_exit = step->block; atexit(run_at_exit))
    ON("at_quick_exit", program.at_exit = step->block; at_quick_exit(run_at_exit))
    ON("at_end", program.at_end = step->block; late_call(run_at_end))
    return false;
}

static bool do_other_step(const struct step *step)
{
    pthread_t thread;
    ON("say", say(step->text))
    ON("print", puts(step->text))
    ON("sleep", usleep(step->number * 1000))
    ON("pause", pause(); say("woke"))
    ON("post", sem_post(&program.posted))
    ON("await_post", sem_wait(&program.posted))
    ON("read", if (read(STDIN_FILENO, &(char){0}, 1) < 0) abort())
    ON("repeat", for (int i = 0; i < step->number; i++) run(step->block))
    ON("thread", pthread_create(&thread, NULL, run_thread, step->block); pthread_detach(thread))
    ON(
        "fork", let_sanitizer_settle(); if (fork() == 0) {
            run(step->block);
            exit(0);
        })
    ON("vfork", vfork_and_exit())
    ON("wait", for (int status; wait(&status) > 0;) dprintf(1, "child %d\n", status))
    ON("handle", program.on_signal = step->block;
       sigaction(step->number, &(struct sigaction){.sa_handler = run_on_signal}, NULL))
    ON("handle_once", program.on_signal = step->block;
       sigaction(step->number,
                 &(struct sigaction){.sa_handler = run_on_signal, .sa_flags = SA_RESETHAND}, NULL))
    ON("handle_sysv", program.on_signal = step->block; __sysv_signal(step->number, run_on_signal))
    ON("flush_all", fflush(NULL))
    ON("default", signal(step->number, SIG_DFL))
    ON("ignore", signal(step->number, SIG_IGN))
    ON("show_action", show_action(step->number))
    ON("sigwait", wait_for_signal(step->number))
    ON("threads", show_threads())
    ON("one_arena", mallopt(M_ARENA_MAX, 1))
    ON("chdir", if (chdir(step->text) != 0) abort())
    ON("close_from", close_range(step->number, ~0U, 0))
    ON("create", open(step->text, O_WRONLY | O_CREAT, 0600))
    ON("reuse_descriptors", reuse_descriptors(step->number))
    ON("locale", if (!setlocale(LC_ALL, step->text)) abort())
    return false;
}

/* A step is NAME, NAME:TEXT, NAME:NUMBER or NAME:TEXT:NUMBER. */
static void run(char **words)
{
    for (int depth = 0; *words && depth >= 0; words++) {
        depth += (**words == '{') - (**words == '}');
        if (depth || **words == '}')
            continue;

        struct step step = {.block = words[1] ? words + 2 : NULL};
        const char *last = strrchr(*words, ':');
        sscanf(*words, "%31[^:]:%511[^:]", step.name, step.text);
        step.number = last ? (int)strtol(last + 1, NULL, 10) : 0;
        if (!do_probe_step(&step) && !do_ending_step(&step) && !do_other_step(&step))
            abort();
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    program.self = argv[0];
    sem_init(&program.posted, 0, 0);
    run(argv + 1);
    return 0;
}
