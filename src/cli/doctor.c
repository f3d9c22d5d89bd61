#include "cli/checks/checks.h"
#include "cli/checks/findings.h"
#include "cli/files.h"
#include "cli/library.h"
#include "cli/subcommands.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char *library;

/* A driver that crashes, hangs or calls exit takes only the child with it. */
static void check_in_child(void (*check)(void), unsigned timeout_s)
{
    int status = 0;

    fflush(stdout);
    kt_tally->check_returned = false;
    pid_t child = fork();
    if (child == 0) {
        alarm(timeout_s);
        check();
        kt_tally->check_returned = true;
        exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        kt_found(KT_FOUND_PROBLEM, "cannot run the check: %s", strerror(errno));
    else if (kt_tally->check_returned)
        return;
    else if (WIFEXITED(status))
        kt_found(KT_FOUND_PROBLEM, "it ended the process with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGALRM)
        kt_found(KT_FOUND_PROBLEM, "it gave no answer within %u s", timeout_s);
    else
        kt_found(KT_FOUND_PROBLEM, "it crashed: %s", strsignal(WTERMSIG(status)));
}

static bool load_library(void)
{
    /* The settings have their own section, so the library need not warn of them again. */
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (strncasecmp(*entry, "KTRACE_", strlen("KTRACE_")) != 0)
            *kept++ = *entry;
    *kept = NULL;
    return library && dlopen(library, RTLD_NOW);
}

static void check_library(void)
{
    if (!library)
        kt_found(KT_FOUND_PROBLEM, KT_LIBRARY_NAME " is missing");
    else if (!load_library())
        kt_found(KT_FOUND_PROBLEM, "the library does not load: %s", dlerror());
    else
        kt_found(KT_FOUND_FACT, "library %s", library);
}

static void check_vulkan(void)
{
    load_library();
    kt_check_vulkan();
}

static int conclude(void)
{
    unsigned devices = kt_tally->findings[KT_FOUND_DEVICE];
    unsigned problems = kt_tally->findings[KT_FOUND_PROBLEM];

    if (!devices)
        puts("\nNo device can be profiled, so a run would report no GPU kernel.");
    else if (problems)
        printf("\nA run may report nothing: see the problem%s above.\n", problems > 1 ? "s" : "");
    else
        printf("\nReady to profile on %u device%s. Only a process that launches CUDA kernels or "
               "Vulkan\ncompute dispatches writes a report: copies, draws, OpenGL and OpenCL are "
               "not timed.\n",
               devices, devices > 1 ? "s" : "");
    return devices && !problems ? KT_EXIT_OK : KT_EXIT_FINDING;
}

static int run(const struct kt_arguments *arguments)
{
    uint64_t timeout_ns = 0;

    if (!kt_duration_of(arguments, "timeout", &timeout_ns))
        return KT_EXIT_USAGE;
    unsigned timeout_s = (unsigned)((timeout_ns + KT_SECOND - 1) / KT_SECOND);
    kt_tally =
        mmap(NULL, sizeof *kt_tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    kt_require_memory(kt_tally != MAP_FAILED);
    /* A parent that ignores these passes that on. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGALRM, SIG_DFL);

    library = kt_find_library();
    printf("ktrace " KT_VERSION ", glibc %s\n", gnu_get_libc_version());
    check_in_child(check_library, timeout_s);
    puts("Settings");
    kt_check_settings();
    if (arguments->operand_count) {
        puts("Program");
        kt_check_program(arguments->operands[0]);
    }
    puts("CUDA");
    check_in_child(kt_check_cuda, timeout_s);
    puts("Vulkan");
    check_in_child(check_vulkan, timeout_s);
    return conclude();
}

static const struct kt_flag *flags(void)
{
    static const struct kt_flag table[] = {
        {"timeout", "TIME", "how long to wait for each driver; 0 is without end", "60s"},
        {0},
    };
    return table;
}

const struct kt_command kt_doctor_command = {
    .name = "doctor",
    .summary = "list drivers, devices and timers, and say why a run might report nothing",
    .usage = "[OPTIONS] [[--] PROGRAM]",
    .about = "Checks the library, the KTRACE_ variables, the report's folder, the CUDA driver and "
             "the Vulkan loader. Run it in the same shell, container or job as the program.\n"
             "Given a program, it also says whether LD_PRELOAD can reach it. It does not run it.",
    .statuses = "The exit status is 0 when a device can be profiled and there is no problem, 1 "
                "otherwise, and 2 for a usage error.",
    .examples = "ktrace doctor\n"
                "ktrace doctor ffmpeg",
    .operands = KT_WORD_PROGRAM,
    .flags = flags,
    .run = run,
};
