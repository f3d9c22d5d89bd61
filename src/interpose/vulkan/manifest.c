/* This runs at the start of every process, so the usual path only looks at two files. */
#include "interpose/vulkan/manifest.h"

#include "base/hash.h"
#include "base/message.h"
#include "base/xdg.h"
#include "interpose/process/libc.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define LAYER_FOLDER "/vulkan/implicit_layer.d"
#define DEFAULT_DATA_DIRS "/usr/local/share:/usr/share"
/* The loader refuses an implicit layer that has no such switch. */
#define OFF_SWITCH "DISABLE_KTRACE_VULKAN_LAYER"

/* The name holds the path's hash, or the loader would drop this for another copy of ktrace. */
#define MANIFEST                                                                                  \
    "{\"file_format_version\": \"1.1.2\", \"layer\": {\n"                                         \
    "  \"name\": \"VK_LAYER_KTRACE_%016" PRIx64 "\",\n"                                           \
    "  \"description\": \"ktrace, the GPU kernel profiler\",\n"                                   \
    "  \"type\": \"GLOBAL\",\n"                                                                   \
    "  \"library_path\": \"%s\",\n"                                                               \
    "  \"api_version\": \"1.4.0\",\n"                                                             \
    "  \"implementation_version\": \"1\",\n"                                                      \
    "  \"functions\": {\"vkNegotiateLoaderLayerInterfaceVersion\": \"" KT_VK_ENTRY_POINT "\"},\n" \
    "  \"disable_environment\": {\"" OFF_SWITCH "\": \"1\"}\n"                                    \
    "}}\n"

struct manifest {
    char text[PATH_MAX + sizeof MANIFEST + 16];
    size_t bytes;
};

static char folder[PATH_MAX]; /* Empty when none could be used. */
static int failure;           /* The errno, when no folder could be used. */
static atomic_bool worked, uses_vulkan;

/* False when it does not fit. */
static KT_PRINTF(2, 3) bool format_path(char path[PATH_MAX], const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int bytes = vsnprintf(path, PATH_MAX, format, values);
    va_end(values);
    errno = ENAMETOOLONG;
    return bytes < PATH_MAX;
}

static bool compose(struct manifest *manifest)
{
    char resolved[PATH_MAX];
    Dl_info self;

    if (!dladdr(folder, &self))
        return false;
    const char *path =
        self.dli_fname[0] == '/' ? self.dli_fname : realpath(self.dli_fname, resolved);
    /* Loaders differ in how they read JSON escapes. dlopen also knows a loaded library by name. */
    if (!path || strpbrk(path, "\"\\\t\r\n"))
        path = "libktrace.so";
    manifest->bytes = (size_t)snprintf(manifest->text, sizeof manifest->text, MANIFEST,
                                       kt_hash_text(path, 0), path);
    return manifest->bytes < sizeof manifest->text;
}

/* The folder must be private: whoever can write in it can make the program load any library. */
static bool make_private_folder(uid_t user)
{
    struct stat status;
    if (lstat(folder, &status) != 0 &&
        ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0))
        return false;
    errno = EACCES;
    return S_ISDIR(status.st_mode) && status.st_uid == user && !(status.st_mode & 022);
}

static bool make_subfolder(const char *name)
{
    char path[PATH_MAX];
    return format_path(path, "%s%s", folder, name) && (mkdir(path, 0700) == 0 || errno == EEXIST);
}

static bool write_manifest(const struct manifest *manifest, const char *path)
{
    char draft[PATH_MAX];
    struct rlimit limit;

    /* Writing past the limit would kill the program with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < manifest->bytes) {
        errno = EFBIG;
        return false;
    }
    if (!make_subfolder("/vulkan") || !make_subfolder(LAYER_FOLDER) ||
        !format_path(draft, "%s/draft-XXXXXX", folder))
        return false;
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;

    errno = ENOSPC;
    bool written = write(file, manifest->text, manifest->bytes) == (ssize_t)manifest->bytes;
    if (close(file) == 0 && written && rename(draft, path) == 0)
        return true;
    KT_KEEP_ERRNO;
    unlink(draft);
    return false;
}

static bool place_under(const char *parent, const struct manifest *manifest)
{
    char path[PATH_MAX];
    struct stat status;
    uid_t user = geteuid();

    /* The folder's name holds the manifest's hash, so a file of the right size is the right one. */
    if (!format_path(folder, "%s/ktrace-%u-%016" PRIx64, parent, user,
                     kt_hash(manifest->text, manifest->bytes, 0)) ||
        !format_path(path, "%s" LAYER_FOLDER "/ktrace.json", folder) || !make_private_folder(user))
        return false;
    if ((stat(path, &status) == 0 && (size_t)status.st_size == manifest->bytes) ||
        write_manifest(manifest, path))
        return true;
    KT_KEEP_ERRNO;
    rmdir(folder);
    return false;
}

static bool place(const struct manifest *manifest)
{
    /* Not $TMPDIR, which is often a folder of the program's that it expects to find empty. */
    const char *parents[] = {kt_libc()->getenv("XDG_RUNTIME_DIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < KT_LENGTH(parents); i++)
        if (parents[i] && parents[i][0] == '/' && !strchr(parents[i], ':') &&
            place_under(parents[i], manifest))
            return true;
    return false;
}

static bool lists_folder(const char *list)
{
    return list && strstr(list, folder);
}

static bool append_folder(const char *variable, const char *list, const char *subfolder)
{
    char *longer;
    if (lists_folder(list))
        return true;
    if (asprintf(&longer, "%s%s%s%s", list, list[0] ? ":" : "", folder, subfolder) < 0)
        return false;
    bool done = kt_set_variable(variable, longer);
    free(longer);
    return done;
}

static bool point_loader_at_folder(void)
{
    const char *data = kt_libc()->getenv("XDG_DATA_DIRS");
    /* Where this is set, newer loaders look nowhere else. */
    const char *only = kt_libc()->getenv("VK_IMPLICIT_LAYER_PATH");
    return append_folder("XDG_DATA_DIRS", data && data[0] ? data : DEFAULT_DATA_DIRS, "") &&
           (!only || append_folder("VK_IMPLICIT_LAYER_PATH", only, LAYER_FOLDER));
}

__attribute__((constructor)) static void register_layer(void)
{
    KT_KEEP_ERRNO;
    struct manifest manifest;

    if (!compose(&manifest) || !place(&manifest) || !point_loader_at_folder()) {
        failure = errno;
        folder[0] = '\0';
    }
}

void kt_vk_manifest_worked(void)
{
    worked = true;
}

void kt_vk_saw_symbol(const char *name)
{
    /* The loader asks this of each driver. */
    if (strcmp(name, "vk_icdNegotiateLoaderICDInterfaceVersion") == 0)
        uses_vulkan = true;
}

__attribute__((destructor)) static void explain_missing_report(void)
{
    if (!uses_vulkan || worked)
        return;

    const char *disabled = kt_libc()->getenv("VK_LOADER_LAYERS_DISABLE");
    const char *only = kt_libc()->getenv("VK_IMPLICIT_LAYER_PATH");
    char settings[PATH_MAX];
    if (!folder[0])
        kt_warn("Vulkan was not profiled: the layer's manifest could not be written under "
                "$XDG_RUNTIME_DIR, /tmp or /dev/shm: %s",
                strerror(failure));
    else if (kt_libc()->getenv(OFF_SWITCH))
        kt_warn("Vulkan was not profiled: " OFF_SWITCH " is set");
    else if (disabled && disabled[0])
        kt_warn("Vulkan was not profiled: VK_LOADER_LAYERS_DISABLE=%s may shut out ktrace's layer; "
                "set VK_LOADER_LAYERS_ENABLE='*KTRACE*' to let it in",
                disabled);
    else if (!lists_folder(only ? only : kt_libc()->getenv("XDG_DATA_DIRS")))
        kt_warn("Vulkan was not profiled: the program took %s out of %s", folder,
                only ? "VK_IMPLICIT_LAYER_PATH" : "XDG_DATA_DIRS");
    else if (kt_xdg_find(settings, "vulkan/loader_settings.d/vk_loader_settings.json"))
        kt_warn("Vulkan was not profiled: %s may leave out ktrace's layer; remove that file, "
                "or add {\"control\": \"unordered_layer_location\"} to its layers",
                settings);
}
