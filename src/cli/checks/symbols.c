#include "cli/checks/symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define READ(file, object, offset) \
    (pread(file, object, sizeof *(object), (off_t)(offset)) == sizeof *(object))

static bool table_has(int file, const Elf64_Shdr *table, const Elf64_Shdr *names,
                      const char *wanted, bool defined)
{
    Elf64_Sym symbol;
    for (size_t at = 0; at < table->sh_size && READ(file, &symbol, table->sh_offset + at);
         at += sizeof symbol) {
        char name[64] = "";
        if ((symbol.st_shndx != SHN_UNDEF) == defined &&
            pread(file, name, sizeof name - 1, (off_t)(names->sh_offset + symbol.st_name)) > 0 &&
            strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

static bool file_has(int file, const char *symbol, bool defined)
{
    Elf64_Ehdr header;
    Elf64_Shdr table, names;

    if (!READ(file, &header, 0))
        return false;
    for (size_t i = 0; i < header.e_shnum && READ(file, &table, header.e_shoff + i * sizeof table);
         i++)
        if (table.sh_type == SHT_DYNSYM)
            return READ(file, &names, header.e_shoff + table.sh_link * sizeof names) &&
                   table_has(file, &table, &names, symbol, defined);
    return false;
}

static bool has_symbol(const char *path, const char *symbol, bool defined)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool found = file_has(file, symbol, defined);
    close(file);
    return found;
}

bool kt_file_imports(const char *path, const char *symbol)
{
    return has_symbol(path, symbol, false);
}

bool kt_file_defines(const char *path, const char *symbol)
{
    return has_symbol(path, symbol, true);
}
