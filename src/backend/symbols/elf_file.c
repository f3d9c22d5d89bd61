#include "backend/symbols/elf_file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBELF_FUNCTIONS(X) \
    X(elf_version)          \
    X(elf_begin)            \
    X(elf_end)              \
    X(elf_nextscn)          \
    X(elf_getscn)           \
    X(gelf_getshdr)         \
    X(gelf_getphdr)

/* PyTorch's symbols take over 100 MiB, so they are read in pieces, and names only when asked. */
enum { SYMBOLS_PER_READ = 2048, FIRST_NAME_BYTES = 1024 };

#define POINTER(name) __typeof__(name) *(name);
static struct {
    LIBELF_FUNCTIONS(POINTER)
} libelf;

static atomic_bool has_libelf;
static _Atomic(const char *) problem;
static char debuginfod_cache[PATH_MAX];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct kt_elf_file {
    int descriptor;
    Elf *elf;
};

struct kt_elf_names {
    int descriptor;
    uint64_t offset, bytes;
};

struct visitor {
    void (*visit)(const struct kt_symbol *symbol, void *context);
    void *context;
    struct kt_elf_file *file;
};

void kt_symbols_lock(void)
{
    pthread_mutex_lock(&lock);
}

void kt_symbols_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor(103))) static void prepare_for_fork(void)
{
    pthread_atfork(kt_symbols_lock, kt_symbols_unlock, kt_symbols_unlock);
}

/* Where gdb and debuginfod-find keep the debug files that they have downloaded. */
static void find_debuginfod_cache(void)
{
    const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (cache && cache[0])
        snprintf(debuginfod_cache, sizeof debuginfod_cache, "%s/debuginfod_client", cache);
    else if (home)
        snprintf(debuginfod_cache, sizeof debuginfod_cache, "%s/.cache/debuginfod_client", home);
}

void kt_elf_prepare(void)
{
    /* No thread waits for the first: it may hold the dynamic linker's lock. */
    static atomic_bool tried;
    if (tried || atomic_exchange(&tried, true))
        return;

    find_debuginfod_cache();
    void *library = dlopen("libelf.so.1", RTLD_LAZY);
    bool found = library;
#define LOOK_UP(name) found = found && (*(void **)&libelf.name = dlsym(library, #name));
    LIBELF_FUNCTIONS(LOOK_UP)
    has_libelf = found && libelf.elf_version(EV_CURRENT) != EV_NONE;
    if (!has_libelf)
        dlerror();
}

const char *kt_symbols_problem(void)
{
    return problem;
}

/* Read, not mapped: a file that is cut short under a mapping raises SIGBUS. */
static bool open_file(struct kt_elf_file *file, const char *path)
{
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return false;
    file->elf = libelf.elf_begin(file->descriptor, ELF_C_READ, NULL);
    if (!file->elf)
        close(file->descriptor);
    return file->elf;
}

static void close_file(struct kt_elf_file *file)
{
    libelf.elf_end(file->elf);
    close(file->descriptor);
}

static bool open_debug_file(struct kt_elf_file *file, const struct kt_object *object)
{
    char id[2 * KT_BUILD_ID_BYTES + 1] = "", path[PATH_MAX + sizeof id + sizeof "//debuginfo"];
    if (!object->build_id_bytes)
        return false;

    for (size_t i = 0; i < object->build_id_bytes; i++)
        snprintf(id + 2 * i, 3, "%02x", object->build_id[i]);
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    if (open_file(file, path))
        return true;
    snprintf(path, sizeof path, "%s/%s/debuginfo", debuginfod_cache, id);
    return debuginfod_cache[0] && open_file(file, path);
}

bool kt_elf_read(struct kt_elf_file *file, uint64_t address, void *data, size_t bytes)
{
    GElf_Phdr segment;
    for (int i = 0; libelf.gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t offset = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && offset < segment.p_filesz &&
            bytes <= segment.p_filesz - offset)
            return pread(file->descriptor, data, bytes, (off_t)(segment.p_offset + offset)) ==
                   (ssize_t)bytes;
    }
    return false;
}

char *kt_elf_name(const struct kt_symbol *symbol)
{
    const struct kt_elf_names *names = symbol->names;
    uint64_t left = names->bytes > symbol->name_at ? names->bytes - symbol->name_at : 0;

    for (size_t bytes = FIRST_NAME_BYTES;; bytes *= 4) {
        bytes = bytes < left ? bytes : left;
        char *name = bytes ? malloc(bytes) : NULL;
        bool was_read = name && pread(names->descriptor, name, bytes,
                                      (off_t)(names->offset + symbol->name_at)) == (ssize_t)bytes;
        if (was_read && name[0] && memchr(name, '\0', bytes))
            return name;
        bool goes_on = was_read && name[0] && bytes < left;
        free(name);
        if (!goes_on)
            return NULL;
    }
}

static void visit_table(const GElf_Shdr *table, const struct kt_elf_names *names,
                        const struct visitor *visitor)
{
    ElfW(Sym) *entries = malloc(SYMBOLS_PER_READ * sizeof *entries);
    uint64_t count = table->sh_size / sizeof *entries;

    for (uint64_t first = 0; entries && first < count; first += SYMBOLS_PER_READ) {
        size_t piece = count - first < SYMBOLS_PER_READ ? count - first : SYMBOLS_PER_READ;
        off_t offset = (off_t)(table->sh_offset + first * sizeof *entries);
        if (pread(names->descriptor, entries, piece * sizeof *entries, offset) !=
            (ssize_t)(piece * sizeof *entries))
            break;
        for (const ElfW(Sym) *entry = entries; entry < entries + piece; entry++) {
            int type = GELF_ST_TYPE(entry->st_info);
            struct kt_symbol symbol = {entry->st_value, entry->st_size, type == STT_FUNC,
                                       visitor->file,   names,          entry->st_name};
            if (entry->st_shndx != SHN_UNDEF && entry->st_size && type <= STT_FUNC)
                visitor->visit(&symbol, visitor->context);
        }
    }
    free(entries);
}

/* Returns whether the file has a table of this type. */
static bool visit_tables(const struct kt_elf_file *file, GElf_Word type,
                         const struct visitor *visitor)
{
    bool found = false;
    for (Elf_Scn *section = NULL; (section = libelf.elf_nextscn(file->elf, section));) {
        GElf_Shdr table, strings;
        if (!libelf.gelf_getshdr(section, &table) || table.sh_type != type ||
            !libelf.gelf_getshdr(libelf.elf_getscn(file->elf, table.sh_link), &strings))
            continue;
        visit_table(&table,
                    &(struct kt_elf_names){file->descriptor, strings.sh_offset, strings.sh_size},
                    visitor);
        found = true;
    }
    return found;
}

static bool is_what_was_loaded(struct kt_elf_file *file, const struct kt_object *object)
{
    uint8_t id[KT_BUILD_ID_BYTES];
    return !object->build_id_bytes ||
           (kt_elf_read(file, object->build_id_address, id, object->build_id_bytes) &&
            memcmp(id, object->build_id, object->build_id_bytes) == 0);
}

void kt_elf_symbols(const struct kt_object *object,
                    void (*visit)(const struct kt_symbol *symbol, void *context), void *context)
{
    struct kt_elf_file file, debug;
    struct visitor visitor = {visit, context, &file};

    if (!has_libelf) {
        problem = "libelf.so.1 could not be loaded, so shaders and call stacks are not named from "
                  "symbols. Install libelf.";
        return;
    }
    if (!open_file(&file, object->path))
        return;
    if (is_what_was_loaded(&file, object)) {
        visit_tables(&file, SHT_DYNSYM, &visitor);
        if (!visit_tables(&file, SHT_SYMTAB, &visitor) && open_debug_file(&debug, object)) {
            visit_tables(&debug, SHT_SYMTAB, &visitor);
            close_file(&debug);
        }
    }
    close_file(&file);
}
