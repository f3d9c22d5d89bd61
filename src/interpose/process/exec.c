/* Each exec function is hooked, because inside the C library they call each other directly. An exec
 * may fail, so nothing is torn down. It may run in a child of vfork, so nothing is allocated. */
#include "interpose/process/endings.h"
#include "interpose/process/libc.h"
#include "output/identity.h"
#include "output/writer_thread.h"

#include <stdarg.h>
#include <string.h>

struct call {
    enum { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, IN_FOLDER } kind;
    const char *file;
    char *const *argv, *const *envp;
    int descriptor, flags;
    bool envp_is_listed; /* It follows the arguments, as in execle. */
};

static int forward(const struct call *call, char *const envp[])
{
    switch (call->kind) {
    case BY_PATH:
        return kt_libc()->execve(call->file, call->argv, envp);
    case BY_SEARCH:
        return kt_libc()->execvpe(call->file, call->argv, envp);
    case BY_DESCRIPTOR:
        return kt_libc()->fexecve(call->descriptor, call->argv, envp);
    default:
        return kt_libc()->execveat(call->descriptor, call->file, call->argv, envp, call->flags);
    }
}

static bool has_entry(char *const envp[], const char *prefix)
{
    for (; envp && *envp; envp++)
        if (strncmp(*envp, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

/* A new program that is profiled too must know that the report just written is of its own run. */
static int forward_in_this_run(const struct call *call)
{
    if (!has_entry(call->envp, "LD_PRELOAD=") || has_entry(call->envp, KT_RUN_VARIABLE "="))
        return forward(call, call->envp);

    size_t count = 0;
    while (call->envp[count])
        count++;
    char *envp[count + 2];
    memcpy(envp, call->envp, count * sizeof *envp);
    envp[count] = kt_run.entry;
    envp[count + 1] = NULL;
    return forward(call, envp);
}

/* Python searches PATH by trying an exec in each folder, and those tries need no report. */
static bool is_sure_to_fail(const struct call *call)
{
    KT_KEEP_ERRNO;
    return call->kind == BY_PATH && access(call->file, F_OK) != 0 && errno == ENOENT;
}

static int replace_program(struct call call)
{
    if (!kt_writer_is_active() || is_sure_to_fail(&call) || !kt_end_abruptly())
        return forward(&call, call.envp);
    int result = forward_in_this_run(&call);
    kt_writer_resume();
    return result;
}

static int replace_with_list(struct call call, const char *first, va_list rest)
{
    size_t count = 0;
    va_list counting;

    va_copy(counting, rest);
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    call.argv = argv;
    call.envp = call.envp_is_listed ? va_arg(rest, char *const *) : environ;
    return replace_program(call);
}

KT_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return replace_program((struct call){BY_PATH, path, argv, envp});
}

KT_EXPORT int execv(const char *path, char *const argv[])
{
    return replace_program((struct call){BY_PATH, path, argv, environ});
}

KT_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return replace_program((struct call){BY_SEARCH, file, argv, envp});
}

KT_EXPORT int execvp(const char *file, char *const argv[])
{
    return replace_program((struct call){BY_SEARCH, file, argv, environ});
}

KT_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    return replace_program((struct call){BY_DESCRIPTOR, "", argv, envp, fd});
}

KT_EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return replace_program((struct call){IN_FOLDER, path, argv, envp, fd, flags});
}

#define DEFINE_EXECL(name, how, listed)                                                         \
    KT_EXPORT int name(const char *file, const char *arg, ...)                                  \
    {                                                                                           \
        va_list rest;                                                                           \
        va_start(rest, arg);                                                                    \
        int result =                                                                            \
            replace_with_list((struct call){how, file, .envp_is_listed = (listed)}, arg, rest); \
        va_end(rest);                                                                           \
        return result;                                                                          \
    }

DEFINE_EXECL(execl, BY_PATH, false)
DEFINE_EXECL(execle, BY_PATH, true)
DEFINE_EXECL(execlp, BY_SEARCH, false)
