#include "backend/attribution/origins/python/memory.h"

#include "core/model/notes.h"

#include <sys/uio.h>
#include <unistd.h>

void kt_python_memory_open(struct kt_python_memory *memory, const struct kt_python *python,
                           bool may_go)
{
    memory->python = python;
    memory->may_go = may_go;
    memory->has_failed = false;
    memory->process = 0;
    memory->newer = 0;
    memory->blocks[0].address = memory->blocks[1].address = UINTPTR_MAX;
}

static bool fetch(struct kt_python_memory *memory, struct kt_python_block *block, uintptr_t address)
{
    struct iovec to = {block->bytes, sizeof block->bytes}, from = {(void *)address, to.iov_len};

    if (!memory->process)
        memory->process = getpid();
    block->address = address;
    if (process_vm_readv(memory->process, &to, 1, &from, 1, 0) == (ssize_t)to.iov_len)
        return true;
    if (errno == EPERM || errno == ENOSYS)
        kt_note_lasting("python-threads",
                        "This system refuses process_vm_readv, so only what Python's main thread "
                        "launches has a line.");
    return false;
}

void kt_python_read_safely(struct kt_python_memory *memory, uintptr_t address, void *copy,
                           size_t bytes)
{
    for (size_t done = 0, part; done < bytes && !memory->has_failed; done += part) {
        size_t offset = (address + done) % KT_PYTHON_BLOCK_BYTES;
        uintptr_t start = address + done - offset;

        memory->newer ^= memory->blocks[memory->newer].address != start;
        struct kt_python_block *block = &memory->blocks[memory->newer];
        memory->has_failed = block->address != start && !fetch(memory, block, start);
        part = sizeof block->bytes - offset < bytes - done ? sizeof block->bytes - offset
                                                           : bytes - done;
        memcpy((char *)copy + done, block->bytes + offset, part);
    }
    if (memory->has_failed)
        memset(copy, 0, bytes);
}

static size_t encode(uint32_t character, char bytes[4])
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    /* Python keeps a file name's bytes that are not UTF-8 as these surrogates. */
    bool is_one_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    size_t count = is_one_byte ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

    for (size_t i = count - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(leads[count] | character);
    return count;
}

void kt_python_string(struct kt_python_memory *memory, uintptr_t string, char *text, size_t room)
{
    enum { KIND = 7, COMPACT = 8, ASCII = 16 };
    const struct kt_python *python = memory->python;
    char *end = text + room - 1, *start = end;

    *text = '\0';
    if (kt_python_type(memory, string) != python->string_type)
        return;
    size_t length = kt_python_length(memory, string);
    uint32_t state =
        KT_PYTHON_READ(uint32_t, memory, string + python->header + 2 * sizeof string) >>
        python->layout->string.kind_bit;
    size_t width = state & KIND;
    uintptr_t data =
        string + (state & ASCII ? python->layout->string.ascii : python->layout->string.wide);
    if (!(state & COMPACT) || width > sizeof(uint32_t))
        return;

    if (state & ASCII && length < room) {
        kt_python_read(memory, data, text, length);
        text[length] = '\0';
        return;
    }
    while (length-- > 0) {
        uint32_t character = 0;
        char bytes[4];
        kt_python_read(memory, data + length * width, &character, width);
        size_t count = encode(character, bytes);
        if (count > (size_t)(start - text))
            break;
        start = memcpy(start - count, bytes, count);
    }
    *end = '\0';
    memmove(text, start, (size_t)(end - start) + 1);
}
