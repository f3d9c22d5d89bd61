#include "play.h"
#include "../before_fork.h"

#include <errno.h>
#include <ktrace.h>
#include <locale.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 16, THREADS = 8, SERVER_THREADS = 64, ROWS = 8 };

static struct worker {
    pthread_t thread;
    sem_t go, done;
    bool running;
    char **words;
} workers[THREADS];

long number(const char *word)
{
    return word ? strtol(word, NULL, 0) : 0;
}

static double real(const char *word)
{
    return word ? strtod(word, NULL) : 0;
}

/* Elements, flops, bytes, cache misses and level. */
static const struct ktrace_work *work_from(char **words)
{
    static _Thread_local struct ktrace_work work;
    if (!words[0])
        return NULL;
    work = (struct ktrace_work){real(words[0]), real(words[1]), real(words[2]), real(words[3]),
                                (int32_t)number(words[4])};
    return &work;
}

static void print_snapshot(size_t capacity)
{
    struct ktrace_row rows[ROWS + 1] = {0};
    printf("%zu\n", ktrace_snapshot(rows, capacity, sizeof *rows));
    for (struct ktrace_row *row = rows; row->calls; row++)
        printf("%s\t%s\t%u\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\n", row->name, row->backend,
               row->processor, (double)row->calls, row->total_ns, row->min_ns, row->max_ns,
               row->flops);
}

/* As a program with another version of the header. Prints the first byte of each 64. */
static void print_snapshot_bytes(size_t row_bytes)
{
    _Alignas(struct ktrace_row) char bytes[2048];
    memset(bytes, '?', sizeof bytes);
    ktrace_snapshot((struct ktrace_row *)bytes, 2, row_bytes);
    for (size_t at = 0; row_bytes && at <= 2 * row_bytes; at += 64)
        putchar(bytes[at] == '?' || (bytes[at] && at % row_bytes == 0) ? bytes[at] : '.');
    putchar('\n');
}

static void *crowd_member(void *rounds)
{
    for (long i = 0; i < (long)rounds; i++) {
        ktrace_push("job");
        ktrace_record("task", NULL, 10, NULL);
        ktrace_pop();
    }
    return NULL;
}

/* Each series folds into a scope that its own pattern names, which other threads are entering. */
static void *crowd_stepper(void *rounds)
{
    static _Atomic long steps;

    for (long i = 0; i < (long)rounds; i++) {
        char name[32];
        long step = steps++;
        snprintf(name, sizeof name, step % 2 ? "%c step %ld" : "%c step N",
                 (char)('a' + step / 200 % 26), step);
        ktrace_push(name);
        ktrace_record("task", NULL, 10, NULL);
        ktrace_pop();
    }
    return NULL;
}

static void crowd(void *(*member)(void *), long rounds)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, member, (void *)rounds);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static _Atomic long requests_left;

static void *serve_requests(void *unused)
{
    for (long request; (request = requests_left--) > 0;) {
        char name[32];
        snprintf(name, sizeof name, "request %08x", (uint32_t)request * 2654435761U);
        ktrace_push(name);
        ktrace_push("decode");
        if (!play_cuda((char *[]){"launch", NULL}))
            exit(2);
        ktrace_pop();
        ktrace_pop();
    }
    return unused;
}

/* After a first "launch", which loads the driver. */
static void run_server(long requests)
{
    pthread_t threads[SERVER_THREADS];
    requests_left = requests;
    for (int i = 0; i < SERVER_THREADS; i++)
        pthread_create(&threads[i], NULL, serve_requests, NULL);
    for (int i = 0; i < SERVER_THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* A line of /proc/self/status, such as "VmHWM". */
static void print_status(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, field, strlen(field)) == 0)
            fputs(line, stdout);
    if (status)
        fclose(status);
}

/* The child goes on with the script. */
static void fork_and_wait(void)
{
    int status;
    fflush(stdout);
    let_sanitizer_settle();
    if (fork() != 0)
        exit(wait(&status) > 0 && status == 0 ? 0 : 1);
}

static bool play_api(char **words)
{
    static uint64_t timer;

    if (IS("record"))
        ktrace_record(words[1], words[2], (uint64_t)number(words[3]), work_from(words + 4));
    else if (IS("start"))
        timer = ktrace_timer_start();
    else if (IS("stop"))
        printf("%.0f\n", (double)ktrace_timer_stop(timer, words[1], work_from(words + 2)));
    else if (IS("push"))
        ktrace_push(words[1]);
    else if (IS("pop"))
        ktrace_pop();
    else if (IS("tag"))
        ktrace_tag(words[1]);
    else if (IS("work"))
        ktrace_declare_work(work_from(words + 1));
    else if (IS("peak"))
        ktrace_set_peak(number(words[1]), real(words[2]), real(words[3]));
    else if (IS("frame"))
        ktrace_frame();
    else if (IS("enable"))
        ktrace_enable();
    else if (IS("disable"))
        ktrace_disable();
    else if (IS("state"))
        printf("%d %d\n", ktrace_api_version(), ktrace_is_enabled());
    else if (IS("reset"))
        ktrace_reset();
    else if (IS("snapshot"))
        print_snapshot((size_t)number(words[1]));
    else if (IS("snapshot-bytes"))
        print_snapshot_bytes((size_t)number(words[1]));
    else if (IS("write"))
        printf("%d\n", ktrace_write_report(words[1]));
    else if (IS("log"))
        ktrace_log();
    else if (IS("log-periodically"))
        ktrace_log_periodically();
    else if (IS("log-period"))
        ktrace_set_log_period((uint32_t)number(words[1]));
    else
        return false;
    return true;
}

static bool play_process(char **words)
{
    if (IS("sleep"))
        return usleep((useconds_t)number(words[1]) * 1000) == 0;
    if (IS("chdir"))
        return chdir(words[1]) == 0;
    if (IS("rename"))
        return rename(words[1], words[2]) == 0;
    if (IS("locale"))
        return setlocale(LC_ALL, words[1]);
    if (IS("fork"))
        fork_and_wait();
    else if (IS("crowd"))
        crowd(crowd_member, number(words[1]));
    else if (IS("crowd-of-steps"))
        crowd(crowd_stepper, number(words[1]));
    else if (IS("server"))
        run_server(number(words[1]));
    else if (IS("status"))
        print_status(words[1]);
    else
        return false;
    return true;
}

static void play(char **words)
{
    errno = EDOM;
    if ((play_api(words) || play_nvtx(words))
            ? errno == EDOM
            : play_process(words) || play_cuda(words) || play_vulkan(words))
        return;
    fprintf(stderr, "play: %s is unknown, failed or changed errno\n", words[0]);
    exit(2);
}

static void *serve(void *own)
{
    struct worker *worker = own;
    while (sem_wait(&worker->go) == 0 && worker->words) {
        play(worker->words);
        sem_post(&worker->done);
    }
    return NULL;
}

/* With no command the thread ends. */
static void play_on(struct worker *worker, char **words)
{
    if (!worker->running) {
        sem_init(&worker->go, 0, 0);
        sem_init(&worker->done, 0, 0);
        pthread_create(&worker->thread, NULL, serve, worker);
    }
    worker->running = words[0];
    worker->words = words[0] ? words : NULL;
    sem_post(&worker->go);
    if (worker->running)
        sem_wait(&worker->done);
    else
        pthread_join(worker->thread, NULL);
}

int main(int argc, char **argv)
{
    static char *script;
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!file || getdelim(&script, &(size_t){0}, '\0', file) < 0)
        return 2;
    fclose(file);

    for (char *rest = script, *line; (line = strsep(&rest, "\n"));) {
        char *words[WORDS + 1] = {strsep(&line, "\t")};
        for (int i = 1; i < WORDS && line; i++) {
            char *word = strsep(&line, "\t");
            words[i] = strcmp(word, "-") == 0 ? NULL : word;
        }
        if (words[0][0] == '@')
            play_on(&workers[number(words[0] + 1)], words + 1);
        else
            play(words);
    }
    close_vulkan();
    return 0;
}
