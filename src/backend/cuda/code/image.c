#include "backend/cuda/code/image.h"

#include "base/base.h"
#include "base/hash.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Generated kernels are far smaller. Reading a whole library would undo its lazy loading. */
enum { MOST_BYTES = 4 << 20 };

#define FATBIN_MAGIC "\x50\xed\x55\xba"

struct fatbin_header {
    char magic[4];
    uint16_t version, header_bytes;
    uint64_t body_bytes;
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool fits(uint64_t offset, uint64_t bytes, size_t limit)
{
    return offset <= limit && bytes <= limit - offset;
}

/* Only instructions and constants: the other sections hold paths, dates and compiler options. */
static uint64_t hash_cubin(const char *image, size_t limit)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    uint64_t hash = 0;

    if (limit < sizeof header || image[EI_CLASS] != ELFCLASS64)
        return 0;
    memcpy(&header, image, sizeof header);
    if (header.e_shentsize != sizeof section ||
        !fits(header.e_shoff, header.e_shnum * sizeof section, limit))
        return 0;
    for (size_t i = 0; i < header.e_shnum; i++) {
        memcpy(&section, image + header.e_shoff + i * sizeof section, sizeof section);
        if (section.sh_type != SHT_PROGBITS ||
            (section.sh_flags & (SHF_ALLOC | SHF_WRITE)) != SHF_ALLOC)
            continue;
        if (!fits(section.sh_offset, section.sh_size, limit))
            return 0;
        hash = kt_hash(image + section.sh_offset, section.sh_size, hash);
    }
    return hash;
}

static uint64_t hash_fatbin(const char *image, size_t limit)
{
    struct fatbin_header header;

    if (limit < sizeof header)
        return 0;
    memcpy(&header, image, sizeof header);
    return fits(header.header_bytes, header.body_bytes, limit)
               ? kt_hash(image + header.header_bytes, header.body_bytes, 0)
               : 0;
}

/* ".loc" must not match ".local". */
static bool is_directive(const char *line, const char *directive)
{
    return starts_with(line, directive) && strspn(line + strlen(directive), " \t");
}

static uint64_t hash_ptx(const char *line)
{
    uint64_t hash = 0;

    if (strnlen(line, MOST_BYTES + 1) > MOST_BYTES)
        return 0;
    /* Debugging sections come last. */
    while (*(line += strspn(line, " \t\r\n")) && !is_directive(line, ".section")) {
        size_t bytes = strcspn(line, "\r\n");
        if (!starts_with(line, "//") && !is_directive(line, ".file") && !is_directive(line, ".loc"))
            hash = kt_hash(line, bytes, hash);
        line += bytes;
    }
    return hash;
}

/* Text ends with a NUL. A binary image is read no further than the limit. */
static uint64_t hash_image(const char *image, size_t limit)
{
    if (starts_with(image, ELFMAG))
        return hash_cubin(image, limit);
    if (starts_with(image, FATBIN_MAGIC))
        return hash_fatbin(image, limit);
    /* PTX starts with a comment or a directive, which rules out the runtime's wrappers. */
    return strspn(image, " \t\r\n/.#") ? hash_ptx(image) : 0;
}

uint64_t kt_image_hash(const void *image)
{
    return hash_image(image, MOST_BYTES);
}

uint64_t kt_image_file_hash(const char *path)
{
    struct stat status;
    uint64_t hash = 0;

    /* Opening a pipe again could block, or take what is the program's. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MOST_BYTES)
        return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;

    size_t bytes = (size_t)status.st_size;
    char *image = calloc(bytes + 1, 1);
    if (image && read(file, image, bytes) == status.st_size)
        hash = hash_image(image, bytes);
    free(image);
    close(file);
    return hash;
}
