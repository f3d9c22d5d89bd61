/* scenarios ROUTE[-ptsz] SCENARIO [ARGUMENT...] */
#include "programs/program.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_RUN_S = 100 };

extern const struct scenario *const __start_scenarios[], *const __stop_scenarios[];

struct driver driver;
int driver_version;

static char **words;
static int word_count;
static bool on_fake_driver;

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("scenario failed: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(stdout);
    _exit(1);
}

/* Only the fake driver promises to leave errno alone. */
CUresult check_errno(const char *function, CUresult result)
{
    if (on_fake_driver && errno != EDOM)
        fail("%s changed errno to %d", function, errno);
    return result;
}

void check_result(const char *function, CUresult result)
{
    if (result != CUDA_SUCCESS)
        fail("%s gave error %d", function, result);
}

const char *word(int index)
{
    if (index >= word_count)
        fail("argument %d is missing", index + 1);
    return words[index];
}

long number(int index)
{
    return strtol(word(index), NULL, 10);
}

bool word_is(int index, const char *text)
{
    return strcmp(word(index), text) == 0;
}

void print_fact(const char *name, long value)
{
    printf("fact %s %ld\n", name, value);
}

void print_figure(const char *name, long value)
{
    printf("figure %s %ld\n", name, value);
}

long resident_kib(void)
{
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

void sleep_ns(long ns)
{
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static void start_driver(char *route)
{
    char *suffix = strstr(route, "-ptsz");
    if (suffix)
        *suffix = '\0';
    if (!driver_open(route, suffix))
        fail("no route is called %s", route);

    char name[128];
    CU(cuInit, 0);
    CU(cuDriverGetVersion, &driver_version);
    CU(cuDeviceGetName, name, sizeof name, 0);
    on_fake_driver = strcmp(name, "Fake GPU") == 0;
    print_fact("fake", on_fake_driver);
    use_primary(0);
}

int main(int count, char **arguments)
{
    if (count < 3)
        fail("usage: %s ROUTE[-ptsz] SCENARIO [ARGUMENT...]", arguments[0]);
    words = arguments + 3;
    word_count = count - 3;
    alarm(LONGEST_RUN_S);

    for (const struct scenario *const *entry = __start_scenarios; entry != __stop_scenarios;
         entry++) {
        if (strcmp((*entry)->name, arguments[2]) == 0) {
            start_driver(arguments[1]);
            (*entry)->run();
            collect();
            return 0;
        }
    }
    fail("no scenario is called %s", arguments[2]);
}
