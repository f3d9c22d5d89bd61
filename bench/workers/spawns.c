/* A worker whose step runs a program that does nothing, in this environment, to its end. */
#include "serve.h"

#include <err.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static double run_true(void)
{
    char *arguments[] = {"/bin/true", NULL};
    pid_t child;
    int status;
    if (posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        errx(EXIT_FAILURE, "%s failed", arguments[0]);
    return 0;
}

int main(void)
{
    serve(run_true);
    return 0;
}
