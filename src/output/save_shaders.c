#include "output/save_shaders.h"

#include "base/message.h"
#include "core/model/options.h"
#include "output/identity.h"
#include "output/worker.h"
#include "report/save.h"

#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

struct shader {
    uint64_t hash;
    const void *code;
    size_t bytes;
    int error;
};

static bool write_code(const void *context, FILE *out)
{
    const struct shader *shader = context;
    return fwrite(shader->code, 1, shader->bytes, out) == shader->bytes;
}

static void save_job(void *argument)
{
    struct shader *shader = argument;
    const char *folder = kt_settings()->shader_folder;
    const char *base = folder[0] == '/' ? "" : kt_run.folder;
    char path[PATH_MAX];

    bool fits = snprintf(path, sizeof path, "%s%s%s/%016" PRIx64 ".spv", base, base[0] ? "/" : "",
                         folder, shader->hash) < PATH_MAX;
    shader->error = fits ? kt_file_save(path, write_code, shader) : ENAMETOOLONG;
}

void kt_save_shader(uint64_t hash, const void *code, size_t bytes)
{
    static atomic_bool warned;
    const char *folder = kt_settings()->shader_folder;
    struct shader shader = {hash, code, bytes, EAGAIN};

    if (!folder)
        return;
    /* The program's thread may have a small stack, and would die of SIGXFSZ at a size limit. */
    kt_worker_run(save_job, &shader);
    if (shader.error && !atomic_exchange(&warned, true))
        kt_warn("KTRACE_SAVE_SHADERS: cannot write in %s: %s", folder, strerror(shader.error));
}
