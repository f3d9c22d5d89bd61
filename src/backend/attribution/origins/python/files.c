#include "backend/attribution/origins/python/files.h"

#include "backend/attribution/origins/table.h"
#include "base/hash.h"
#include "core/model/bounds.h"

static struct kt_table files = KT_TABLE(KT_MAX_PYTHON_FILES);

/* Their lines say how work is launched, and not why. */
static const char *const frameworks[] = {
    "torch/",      "triton/", "jax/",    "jaxlib/",     "cupy/", "cupyx/", "numba/",
    "numba_cuda/", "cuda/",   "pycuda/", "tensorflow/", "warp/", "wgpu/",  "cffi/",
};

static const char *after(const char *path, const char *folder)
{
    const char *found = strstr(path, folder);
    return found ? found + strlen(folder) : NULL;
}

static bool is_framework(const char *in_packages)
{
    for (size_t i = 0; i < KT_LENGTH(frameworks); i++)
        if (kt_starts_with(in_packages, frameworks[i]))
            return true;
    return false;
}

static bool is_standard(const char *path)
{
    return kt_starts_with(path, "<frozen ") || strstr(path, "/lib/python3.") ||
           strstr(path, "/lib64/python3.");
}

/* Inductor names each file by a hash, wherever its cache is. */
static bool is_inductors(const char *path, const char *name)
{
    enum { HASH_LENGTH = 52 };
    return strstr(path, "/torchinductor_") ||
           (strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH &&
            strcmp(name + HASH_LENGTH, ".py") == 0);
}

static bool was_typed(const char *path)
{
    return kt_starts_with(path, "<stdin") || kt_starts_with(path, "<python-input-") ||
           kt_starts_with(path, "<ipython-input-") || kt_starts_with(path, "<console>");
}

static void classify(struct kt_python_file *file, const char *path)
{
    const char *name = basename(path), *in_packages = after(path, "site-packages/");

    file->name_start = (uint16_t)(name - path);
    if (!in_packages)
        in_packages = after(path, "dist-packages/");
    if (path[0] == '<' && !is_standard(path) && !was_typed(path)) {
        file->rank = strcmp(path, "<string>") == 0 ? KT_FILE_LAUNCHER : KT_FILE_PLUMBING;
        file->is_generated = true;
    } else if (in_packages) {
        file->rank = is_framework(in_packages) ? KT_FILE_PLUMBING : KT_FILE_PACKAGE;
        file->is_installed = true;
        file->name_start = (uint16_t)(in_packages - path);
    } else if (is_standard(path)) {
        file->is_installed = true;
    } else if (is_inductors(path, name)) {
        file->is_generated = true;
    } else {
        bool is_command = after(path, "/bin/") == name && !strchr(name, '.');
        file->rank = is_command ? KT_FILE_LAUNCHER : KT_FILE_OWN;
    }
}

struct kt_python_file *kt_python_file(const char *path)
{
    uint64_t hash = kt_hash_text(path, 0);
    uint32_t number = kt_table_find(&files, hash);
    if (number)
        return files.items[number];

    union {
        struct kt_python_file file;
        char room[sizeof(struct kt_python_file) + KT_PYTHON_PATH_BYTES];
    } made = {0};
    size_t bytes = strlen(path) + 1;

    classify(&made.file, path);
    if (made.file.is_generated && kt_table_is_half_full(&files))
        return NULL;
    memcpy(made.file.path, path, bytes);
    return files.items[kt_table_intern(&files, hash, &made, sizeof made.file + bytes)];
}

static bool ends_in(const char *path, const char *name)
{
    size_t path_length = strlen(path), length = strlen(name);
    const char *end = path + path_length - (length < path_length ? length : path_length);
    return strcmp(end, name) == 0 && (end == path || end[-1] == '/');
}

const char *kt_python_file_name(const struct kt_python_file *file)
{
    const char *name = file->path + file->name_start;

    for (uint32_t number = files.last; file->holds_a_line && number; number--) {
        const struct kt_python_file *other = files.items[number];
        while (other != file && other->holds_a_line && name > file->path &&
               ends_in(other->path, name))
            for (name--; name > file->path && name[-1] != '/';)
                name--;
    }
    return name;
}
