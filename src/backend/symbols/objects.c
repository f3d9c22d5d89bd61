#include "backend/symbols/objects.h"

#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct kt_object *) objects[KT_MAX_OBJECTS + 1];
/* An object is loaded while its entry here equals `loads`. */
static unsigned long long seen_at_loads[KT_MAX_OBJECTS + 1], loads;
static uint32_t last;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor(102))) static void prepare_for_fork(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

const struct kt_object *kt_object_at(uint32_t number)
{
    return number <= KT_MAX_OBJECTS ? objects[number] : NULL;
}

const char *kt_place_object_name(uint64_t place)
{
    return objects[kt_place_object(place)]->name;
}

static void find_build_id(struct kt_object *object, const ElfW(Phdr) * segment)
{
    const char *notes = (const char *)(object->bias + segment->p_vaddr);
    size_t pad = segment->p_align == 8 ? 7 : 3;
    ElfW(Nhdr) note;

    for (size_t at = 0; at + sizeof note <= segment->p_memsz;) {
        memcpy(&note, notes + at, sizeof note);
        size_t value = (at + sizeof note + note.n_namesz + pad) & ~pad;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            note.n_descsz <= KT_BUILD_ID_BYTES && value + note.n_descsz <= segment->p_memsz &&
            memcmp(notes + at + sizeof note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            memcpy(object->build_id, notes + value, note.n_descsz);
            object->build_id_bytes = note.n_descsz;
            object->build_id_address = segment->p_vaddr + value;
        }
        at = (value + note.n_descsz + pad) & ~pad;
    }
}

static void read_segments(struct kt_object *object, const struct dl_phdr_info *info)
{
    *object = (struct kt_object){.bias = info->dlpi_addr, .start = UINTPTR_MAX};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = object->bias + segment->p_vaddr;
        if (segment->p_type == PT_NOTE)
            find_build_id(object, segment);
        if (segment->p_type == PT_LOAD && start < object->start)
            object->start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > object->end)
            object->end = start + segment->p_memsz;
    }
}

static bool holds(const struct kt_object *object, uintptr_t address)
{
    return address >= object->start && address < object->end;
}

/* Returns the object's number, or 0 when there is no room. */
static uint32_t add_object(const struct kt_object *found, const char *loaded_as)
{
    /* The program may change directory before the report. */
    char *absolute = loaded_as[0] && loaded_as[0] != '/' ? realpath(loaded_as, NULL) : NULL;
    const char *path = absolute ? absolute : loaded_as[0] ? loaded_as : "/proc/thread-self/exe";
    size_t path_bytes = strlen(path) + 1, name_bytes = strlen(found->name) + 1;
    struct kt_object *object =
        last < KT_MAX_OBJECTS ? malloc(sizeof *object + path_bytes + name_bytes) : NULL;

    if (object) {
        *object = *found;
        memcpy(object->path, path, path_bytes);
        object->name = memcpy(object->path + path_bytes, found->name, name_bytes);
        object->is_ktrace = holds(object, (uintptr_t)&lock);
        object->is_vulkan_plumbing = strncmp(object->name, "libvulkan.", 10) == 0 ||
                                     strncmp(object->name, "libVkLayer", 10) == 0;
        objects[++last] = object;
    }
    free(absolute);
    return object ? last : 0;
}

static bool is_same(const struct kt_object *a, const struct kt_object *b)
{
    return a->start == b->start && a->end == b->end && strcmp(a->name, b->name) == 0 &&
           memcmp(a->build_id, b->build_id, KT_BUILD_ID_BYTES) == 0;
}

static int see_object(struct dl_phdr_info *info, size_t info_bytes, void *loads_before)
{
    (void)info_bytes;
    loads = info->dlpi_adds + info->dlpi_subs;
    if (loads == *(unsigned long long *)loads_before)
        return 1;

    struct kt_object found;
    read_segments(&found, info);
    found.name = basename(info->dlpi_name[0] ? info->dlpi_name : program_invocation_name);
    uint32_t number = last;
    while (number && !is_same(objects[number], &found))
        number--;
    seen_at_loads[number ? number : add_object(&found, info->dlpi_name)] = loads;
    return 0;
}

static void lock_and_refresh(void)
{
    kt_elf_prepare();
    take_lock();
    dl_iterate_phdr(see_object, &(unsigned long long){loads});
}

static uint64_t find_place(uintptr_t address)
{
    for (uint32_t number = 1; number <= last; number++)
        if (seen_at_loads[number] == loads && holds(objects[number], address))
            return kt_place(number, address - objects[number]->bias);
    return 0;
}

uint64_t kt_place_of(const void *address)
{
    lock_and_refresh();
    uint64_t place = find_place((uintptr_t)address);
    drop_lock();
    return place;
}

size_t kt_places_of_calls(void *const *returns, size_t count, uint64_t *places, size_t most)
{
    size_t stored = 0;
    bool passed_ktrace = false;

    lock_and_refresh();
    for (size_t i = 0; i < count && stored < most; i++) {
        /* A call may be its function's last instruction, so the return address is past it. */
        uint64_t place = find_place((uintptr_t)returns[i] - 1);
        const struct kt_object *object = kt_object_at(kt_place_object(place));
        /* What comes before ktrace's own frames is another tool's wrapper of backtrace(). */
        passed_ktrace |= object && object->is_ktrace;
        if (object && passed_ktrace && !object->is_ktrace && !object->is_vulkan_plumbing)
            places[stored++] = place;
    }
    drop_lock();
    return stored;
}
