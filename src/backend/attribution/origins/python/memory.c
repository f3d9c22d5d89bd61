#include "backend/attribution/origins/python/memory.h"

#include "core/model/notes.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

static _Atomic pid_t process;

static void forget_process(void)
{
    process = 0;
}

__attribute__((constructor)) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, forget_process);
}

void kt_python_memory_init(struct kt_python_memory *memory, const struct kt_python *python)
{
    memory->python = python;
    memory->count = memory->used = 0;
}

/* Reads the blocks from `first` on, and drops those from the first that cannot be read. */
static void fetch(struct kt_python_memory *memory, uint32_t first)
{
    struct iovec from[KT_PYTHON_BLOCKS];
    size_t count = memory->count - first;

    for (size_t i = 0; i < count; i++)
        from[i] = (struct iovec){(void *)memory->addresses[first + i], KT_PYTHON_BLOCK_BYTES};
    if (!process)
        process = getpid();
    struct iovec to = {memory->blocks[first], count * KT_PYTHON_BLOCK_BYTES};
    ssize_t bytes = process_vm_readv(process, &to, 1, from, count, 0);

    memory->count = first + (bytes < 0 ? 0 : (uint32_t)bytes / KT_PYTHON_BLOCK_BYTES);
    if (bytes < 0 && (errno == EPERM || errno == ENOSYS))
        kt_note_lasting("python-threads",
                        "This system refuses process_vm_readv, so only what Python's main thread "
                        "launches has a line.");
}

static void refresh(struct kt_python_memory *memory)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < memory->count; i++)
        if (memory->used >> i & 1)
            memory->addresses[kept++] = memory->addresses[i];
    memory->count = kept;
    memory->used = 0;
    memory->is_stale = false;
    if (kept)
        fetch(memory, 0);
}

/* NULL when it cannot be read. */
static const char *block_at(struct kt_python_memory *memory, uintptr_t address)
{
    uint32_t index = 0;

    while (index < memory->count && memory->addresses[index] != address)
        index++;
    if (index == memory->count) {
        /* A long walk goes on in the later half. */
        if (index == KT_PYTHON_BLOCKS)
            index = KT_PYTHON_BLOCKS / 2;
        memory->addresses[index] = address;
        memory->count = index + 1;
        fetch(memory, index);
    }
    memory->used |= 1U << index;
    return index < memory->count ? memory->blocks[index] : NULL;
}

void kt_python_read_safely(struct kt_python_memory *memory, uintptr_t address, void *copy,
                           size_t bytes)
{
    if (memory->is_stale)
        refresh(memory);
    for (size_t done = 0, part; done < bytes && !memory->has_failed; done += part) {
        size_t offset = (address + done) % KT_PYTHON_BLOCK_BYTES;
        size_t left = KT_PYTHON_BLOCK_BYTES - offset;
        const char *block = block_at(memory, address + done - offset);

        part = left < bytes - done ? left : bytes - done;
        if (block)
            memcpy((char *)copy + done, block + offset, part);
        memory->has_failed = !block;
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

struct kt_python_characters kt_python_characters(struct kt_python_memory *memory, uintptr_t string)
{
    enum { KIND = 7, COMPACT = 8, ASCII = 16 };
    const struct kt_python *python = memory->python;

    if (kt_python_type(memory, string) != python->string_type)
        return (struct kt_python_characters){0};
    uint32_t state =
        KT_PYTHON_READ(uint32_t, memory, string + python->header + 2 * sizeof string) >>
        python->layout->string.kind_bit;
    if (!(state & COMPACT) || (state & KIND) > sizeof(uint32_t))
        return (struct kt_python_characters){0};
    return (struct kt_python_characters){
        string + (state & ASCII ? python->layout->string.ascii : python->layout->string.wide),
        kt_python_length(memory, string), state & KIND};
}

void kt_python_string(struct kt_python_memory *memory, uintptr_t string, char *text, size_t room)
{
    struct kt_python_characters all = kt_python_characters(memory, string);
    char *end = text + room - 1, *start = end;

    for (size_t i = all.count; i-- > 0;) {
        uint32_t character = 0;
        char bytes[4];
        kt_python_read(memory, all.start + i * all.width, &character, all.width);
        size_t count = encode(character, bytes);
        if (count > (size_t)(start - text))
            break;
        start = memcpy(start - count, bytes, count);
    }
    *end = '\0';
    memmove(text, start, (size_t)(end - start) + 1);
}
