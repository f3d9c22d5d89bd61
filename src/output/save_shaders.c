#include "output/save_shaders.h"

#include "base/message.h"
#include "core/model/options.h"
#include "output/identity.h"
#include "report/save.h"

#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>

struct code {
    const void *data;
    size_t bytes;
};

static bool write_code(const void *context, FILE *out)
{
    const struct code *code = context;
    return fwrite(code->data, 1, code->bytes, out) == code->bytes;
}

/* Returns 0 or an errno. */
static int save_in(const char *folder, uint64_t hash, struct code code)
{
    const char *base = folder[0] == '/' ? "" : kt_run.folder;
    char path[PATH_MAX];
    struct rlimit limit;

    if (snprintf(path, sizeof path, "%s%s%s/%016" PRIx64 ".spv", base, base[0] ? "/" : "", folder,
                 hash) >= PATH_MAX)
        return ENAMETOOLONG;
    /* Writing past the limit would kill the program with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && code.bytes > limit.rlim_cur)
        return EFBIG;
    return kt_file_save(path, write_code, &code);
}

void kt_save_shader(uint64_t hash, const void *code, size_t bytes)
{
    static atomic_bool warned;
    const char *folder = kt_settings()->shader_folder;
    int error = folder ? save_in(folder, hash, (struct code){code, bytes}) : 0;

    if (error && !atomic_exchange(&warned, true))
        kt_warn("KTRACE_SAVE_SHADERS: cannot write in %s: %s", folder, strerror(error));
}
