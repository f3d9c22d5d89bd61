#include "output/pattern.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

bool kt_pattern_next(const char **list, struct kt_pattern *pattern)
{
    const char *start = *list + strspn(*list, "," SPACES);
    size_t bytes = strcspn(start, ",");

    *list = start + bytes;
    while (bytes && strchr(SPACES, start[bytes - 1]))
        bytes--;
    *pattern = (struct kt_pattern){start, bytes < INT_MAX ? (int)bytes : INT_MAX};
    return bytes > 0;
}

/* What does not fit leaves the path as long as its buffer. */
static KT_PRINTF(2, 3) void append(struct kt_path *path, const char *format, ...)
{
    size_t room = sizeof path->text - path->bytes;
    va_list arguments;

    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(path->text + path->bytes, room, format, arguments);
    va_end(arguments);
    path->bytes += bytes < room ? bytes : room;
}

/* `brace` follows the %q. Returns the closing brace, or NULL. */
static const char *append_variable(struct kt_path *path, const char *brace, const char *end)
{
    const char *closing = memchr(brace, '}', (size_t)(end - brace));
    char name[256];

    if (!closing || *brace != '{' || closing == brace + 1 ||
        snprintf(name, sizeof name, "%.*s", (int)(closing - brace - 1), brace + 1) >=
            (int)sizeof name)
        return NULL;
    const char *value = getenv(name);
    if (value)
        append(path, "%s", value);
    else
        path->lacks_variable = true;
    return closing;
}

/* `letter` follows the percent sign. Returns the last byte of the field, or NULL. */
static const char *append_field(struct kt_path *path, const char *letter, const char *end,
                                const struct kt_process *process)
{
    switch (letter < end ? *letter : '\0') {
    case 'e':
        append(path, "%s", process->program);
        return letter;
    case 'p':
        append(path, "%" PRId64, process->pid);
        path->has_pid = true;
        return letter;
    case 'h':
        append(path, "%s", process->host);
        return letter;
    case 'r':
        append(path, "%" PRId64, process->rank < 0 ? 0 : process->rank);
        return letter;
    case 'q':
        return append_variable(path, letter + 1, end);
    case '%':
        append(path, "%%");
        return letter;
    default:
        return NULL;
    }
}

static void put_under(struct kt_path *path, const char *folder)
{
    size_t folder_bytes = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    size_t bytes = folder_bytes + 1 + path->bytes;

    if (bytes < sizeof path->text) {
        memmove(path->text + folder_bytes + 1, path->text, path->bytes + 1);
        *(char *)mempcpy(path->text, folder, folder_bytes) = '/';
    }
    path->bytes = bytes < sizeof path->text ? bytes : sizeof path->text;
}

const char *kt_pattern_expand(struct kt_pattern pattern, const struct kt_process *process,
                              const char *folder, struct kt_path *path)
{
    const char *at = pattern.text, *end = at + pattern.bytes, *home = getenv("HOME");

    memset(path, 0, sizeof *path);
    /* A shell leaves this alone in quotes, and after a comma. */
    if (home && pattern.bytes >= 2 && strncmp(at, "~/", 2) == 0) {
        append(path, "%s", home);
        at++;
    }
    for (; at < end && path->bytes < sizeof path->text; at++) {
        if (*at != '%')
            append(path, "%c", *at);
        else if (!(at = append_field(path, at + 1, end, process)))
            return "a % must start one of %e, %p, %h, %r, %q{VAR} or %%";
    }
    if (*folder && path->text[0] != '/')
        put_under(path, folder);
    return path->bytes < sizeof path->text ? NULL : "the path is longer than 4,095 bytes";
}
