#include "serve.h"

#include <ctype.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static int connect_to_bench(void)
{
    const char *path = getenv("BENCH_SOCKET");
    if (!path)
        errx(EXIT_FAILURE, "run this through scripts/bench");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (channel < 0 || connect(channel, (struct sockaddr *)&address, sizeof address) != 0)
        err(EXIT_FAILURE, "%s", path);
    return channel;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void run_steps(double (*step)(void), long count, FILE *answer)
{
    double result = 0;
    double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double wall = seconds_on(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++)
        result = step();
    wall = seconds_on(CLOCK_MONOTONIC) - wall;
    cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu;
    fprintf(answer, "%.9f %.9f %.17g\n", wall, cpu, result);
}

static void call(char *word)
{
    const char *name = strsep(&word, "=");
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function)
        errx(EXIT_FAILURE, "this process has no function %s", name);
    if (word)
        ((void (*)(const char *))function)(word);
    else
        ((void (*)(void))function)();
}

void serve(double (*step)(void))
{
    int channel = connect_to_bench();
    FILE *scripts = fdopen(channel, "r");
    FILE *answer = fdopen(dup(channel), "w");
    if (!scripts || !answer)
        err(EXIT_FAILURE, "fdopen");

    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, scripts) > 0;) {
        char *rest = line;
        for (char *word; (word = strsep(&rest, "\t\n")) && *word;) {
            if (isdigit((unsigned char)*word))
                run_steps(step, strtol(word, NULL, 10), answer);
            else
                call(word);
        }
        fputs("done\n", answer);
        fflush(answer);
    }
    free(line);
    fclose(scripts);
    fclose(answer);
}
