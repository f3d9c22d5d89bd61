#include "interpose/rebind.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static Elf64_Dyn *dynamic_entry(const struct link_map *library, Elf64_Sxword tag)
{
    for (Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

/* glibc adds the load address to these entries, unless the dynamic section is read-only. */
static void *table(const struct link_map *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = dynamic_entry(library, tag);
    if (!entry)
        return NULL;
    bool is_relative = dynamic_entry(library, DT_STRTAB)->d_un.d_ptr < library->l_addr;
    return (void *)(entry->d_un.d_ptr + (is_relative ? library->l_addr : 0));
}

struct page {
    uintptr_t start, bytes;
    bool is_data, is_relro;
};

static int describe_page(struct dl_phdr_info *library, size_t size, void *data)
{
    struct page *page = data;
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (start >= page->start + page->bytes || end <= page->start)
            continue;
        page->is_data |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
        /* A last page that it covers in part stays writable. */
        page->is_relro |= segment->p_type == PT_GNU_RELRO && end >= page->start + page->bytes;
    }
    return page->is_data;
}

static bool store(void **slot, void *value)
{
    /* A lock that holds the process's id is free again in a forked child. */
    static _Atomic pid_t writer;
    struct page page = {.bytes = (uintptr_t)sysconf(_SC_PAGESIZE)};

    page.start = (uintptr_t)slot & -page.bytes;
    if (!dl_iterate_phdr(describe_page, &page))
        return false;
    while (atomic_exchange(&writer, getpid()) == getpid())
        sched_yield();
    bool writable =
        !page.is_relro || mprotect((void *)page.start, page.bytes, PROT_READ | PROT_WRITE) == 0;
    if (writable)
        __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (page.is_relro)
        mprotect((void *)page.start, page.bytes, PROT_READ);
    writer = 0;
    return writable;
}

static bool rebind_slots(const struct link_map *library, Elf64_Sxword table_tag,
                         Elf64_Sxword size_tag, kt_rebinder *rebinder, const void *data)
{
    const Elf64_Rela *relocations = table(library, table_tag);
    const Elf64_Dyn *size = dynamic_entry(library, size_tag);
    const Elf64_Sym *symbols = table(library, DT_SYMTAB);
    const char *names = table(library, DT_STRTAB);
    bool done = true;

    for (size_t i = 0; relocations && size && i < size->d_un.d_val / sizeof *relocations; i++) {
        const Elf64_Rela *relocation = &relocations[i];
        size_t index = ELF64_R_SYM(relocation->r_info);
        Elf64_Addr address = library->l_addr + relocation->r_offset;
        /* A variable's relocation may be the variable itself, and smaller than a pointer. */
        int type = ELF64_ST_TYPE(symbols[index].st_info);
        if (!index || type == STT_OBJECT || type == STT_TLS || relocation->r_addend ||
            address % sizeof(void *))
            continue;
        void **slot = (void **)address, *bound = __atomic_load_n(slot, __ATOMIC_RELAXED);
        void *wanted = rebinder(names + symbols[index].st_name, bound, data);
        if (wanted != bound)
            done &= store(slot, wanted);
    }
    return done;
}

bool kt_rebind_imports(const struct link_map *library, kt_rebinder *rebinder, const void *data)
{
    bool addresses = rebind_slots(library, DT_RELA, DT_RELASZ, rebinder, data);
    return rebind_slots(library, DT_JMPREL, DT_PLTRELSZ, rebinder, data) && addresses;
}

/* Only the hash tables tell. In GNU's, the chain that starts last ends at the last symbol. */
static size_t symbol_count(const struct link_map *library)
{
    const uint32_t *classic = table(library, DT_HASH), *gnu = table(library, DT_GNU_HASH);
    if (!gnu)
        return classic ? classic[1] : 0;

    uint32_t bucket_count = gnu[0], first_hashed = gnu[1], filter_words = gnu[2], last = 0;
    const uint32_t *buckets = gnu + 4 + 2 * (size_t)filter_words, *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (!last)
        return first_hashed;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return last + 1;
}

/* The symbol table may share its pages with code, so a changed copy takes its place. */
bool kt_rebind_exports(const struct link_map *library, kt_rebinder *rebinder, const void *data)
{
    const char *names = table(library, DT_STRTAB);
    size_t count = symbol_count(library);
    Elf64_Sym *copy = count ? malloc(count * sizeof *copy) : NULL;
    if (!copy)
        return false;

    memcpy(copy, table(library, DT_SYMTAB), count * sizeof *copy);
    for (Elf64_Sym *symbol = copy; symbol < copy + count; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        void *bound = (void *)(library->l_addr + symbol->st_value);
        symbol->st_value =
            (uintptr_t)rebinder(names + symbol->st_name, bound, data) - library->l_addr;
    }
    bool stored = store((void **)&dynamic_entry(library, DT_SYMTAB)->d_un.d_ptr, copy);
    if (!stored)
        free(copy);
    return stored;
}
