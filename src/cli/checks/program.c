#include "cli/checks/checks.h"
#include "cli/checks/findings.h"
#include "cli/checks/symbols.h"
#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The linker's name for this program's own header. */
extern const ElfW(Ehdr) __ehdr_start; // NOLINT(bugprone-reserved-identifier,cert-dcl*)

/* What execvp would run; the name itself when nothing on PATH fits. The caller frees it. */
static char *look_up(const char *name)
{
    const char *search_path = getenv("PATH");
    char *folders = kt_text("%s", search_path ? search_path : "/bin:/usr/bin"), *path = NULL;

    for (char *rest = folders; rest && !path && !strchr(name, '/');) {
        const char *folder = strsep(&rest, ":");
        path = kt_text("%s/%s", *folder ? folder : ".", name);
        if (access(path, X_OK) != 0) {
            free(path);
            path = NULL;
        }
    }
    free(folders);
    return path ? path : kt_text("%s", name);
}

/* False when the program names no dynamic linker. */
static bool read_interpreter(int file, const ElfW(Ehdr) * header, char path[PATH_MAX])
{
    for (size_t i = 0; i < header->e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment)
            return false;
        if (segment.p_type == PT_INTERP)
            return pread(file, path, PATH_MAX - 1, (off_t)segment.p_offset) > 0;
    }
    return false;
}

static bool gains_privileges(int file, const struct stat *status)
{
    return ((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
           ((status->st_mode & S_ISGID) && status->st_gid != getgid()) ||
           (getuid() != 0 && fgetxattr(file, "security.capability", NULL, 0) > 0);
}

static void check_file(int file, const char *path)
{
    char interpreter[PATH_MAX] = "";
    ElfW(Ehdr) header = {0};
    struct stat status;

    if (fstat(file, &status) != 0 || pread(file, &header, sizeof header, 0) < 0)
        kt_found(KT_FOUND_PROBLEM, "%s: %s", path, strerror(errno));
    else if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        kt_found(KT_FOUND_FACT,
                 "%s is a script: what it starts is profiled, unless it clears "
                 "LD_PRELOAD, as sudo, ssh and docker do",
                 path);
    else if (header.e_machine != __ehdr_start.e_machine ||
             header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
        kt_found(KT_FOUND_PROBLEM, "%s is built for another processor than ktrace", path);
    else if (!read_interpreter(file, &header, interpreter))
        kt_found(KT_FOUND_PROBLEM, "%s is linked statically, so it ignores LD_PRELOAD", path);
    else if (strstr(interpreter, "ld-musl"))
        kt_found(KT_FOUND_PROBLEM, "%s uses musl, and ktrace needs glibc", path);
    else if (gains_privileges(file, &status))
        kt_found(KT_FOUND_PROBLEM,
                 "%s is set-user-ID, set-group-ID or has capabilities, so it "
                 "ignores LD_PRELOAD",
                 path);
    else
        kt_found(KT_FOUND_FACT, "%s is linked dynamically, so LD_PRELOAD reaches it", path);
}

void kt_check_program(const char *name)
{
    char *path = look_up(name);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (file < 0) {
        kt_found(KT_FOUND_PROBLEM, "%s: %s", path, strerror(errno));
    } else {
        check_file(file, path);
        if (kt_file_imports(path, "__monstartup"))
            kt_found(KT_FOUND_WARNING,
                     "%s is built with -pg, so ktrace may miss CUDA launches by "
                     "plugins opened with RTLD_DEEPBIND, or through another hook of dlsym",
                     path);
        close(file);
    }
    free(path);
}
