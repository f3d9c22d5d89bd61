#include "output/old_reports.h"

#include "base/message.h"
#include "core/live/session.h"
#include "core/model/options.h"
#include "output/file_set.h"
#include "output/identity.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic pid_t owner;
static char *paths[KT_MAX_REPORT_FILES];
static size_t count;

/* Apart, so that other processes need no stack for the paths. */
static KT_RARE void find(const char *patterns)
{
    struct kt_process process;
    struct kt_pattern pattern;
    struct kt_path path;
    struct kt_destination file;

    kt_identity_read(&process);
    while (count < KT_LENGTH(paths) && kt_pattern_next(&patterns, &pattern))
        if (!kt_pattern_expand(pattern, &process, kt_run.folder, &path) && !path.has_pid &&
            kt_destination_find(path.text, &file) == 0 && kt_file_predates_run(file.path) &&
            (paths[count] = strdup(file.path)))
            count++;
}

bool kt_old_reports_find(char *(*variable)(const char *name))
{
    /* Not kt_settings(), which would fix every setting before the program could make its own. */
    const char *leader = variable(KT_LEADER_VARIABLE), *patterns = variable("KTRACE_OUTPUT");

    if (leader && patterns && strtol(leader, NULL, 10) == getpid())
        find(patterns);
    owner = count ? getpid() : 0;
    return count;
}

void kt_old_reports_warn(void)
{
    KT_KEEP_ERRNO;
    /* A child of vfork shares this memory, and must leave it alone. */
    if (!owner || owner != getpid() || !atomic_exchange(&owner, 0) || kt_session_has_calls())
        return;
    for (size_t i = 0; i < count; i++)
        if (!kt_file_is_claimed(paths[i]) && kt_file_predates_run(paths[i]))
            kt_warn("nothing was recorded in %s: the file is old, from an earlier run", paths[i]);
}
