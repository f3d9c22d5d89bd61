#include "backend/attribution/origins/python/stacks.h"

#include "backend/attribution/origins/python/autograd.h"
#include "backend/attribution/origins/table.h"
#include "base/hash.h"
#include "core/model/notes.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MOST_CALLERS_OF_BACKWARD = 16 };
#define AUTOGRAD_THREAD "pt_autograd"

/* By a hash of the whole stack. */
static struct kt_table calls = KT_TABLE(KT_MAX_PYTHON_FRAMES);

struct call {
    struct kt_python_call shown;
    uint64_t hash;
};

/* The latest threads to launch from Python. One of them is what the autograd thread works for. */
static _Atomic uintptr_t launchers[MOST_CALLERS_OF_BACKWARD];
static atomic_uint launcher_count;

/* A frame as the tree tells it from others. Hashed as bytes. */
struct step {
    const struct kt_python_place *place; /* NULL for a frame that is left out. */
    const char *owner;
};

/* What a frame at one depth last gave. From one launch to the next, few frames change. */
struct level {
    struct kt_python_hint hint;
    struct step step;
    uint32_t parent, stack;
};

/* What a thread keeps for looking at itself and at others. */
struct look {
    enum { MAIN, AUTOGRAD, OTHER } kind;
    uint32_t borrowed;      /* The last stack that it borrowed, */
    uint64_t borrowed_from; /* a hash of those frames, */
    int borrowed_for;       /* and the backward pass. */
    size_t level_count;
    struct level levels[KT_MAX_PYTHON_DEPTH]; /* Outermost first. */
    struct kt_python_frames frames;
    struct kt_python_memory memory;
};

static pthread_key_t look_key;
static bool has_look_key;

static const struct call *call_at(uint32_t stack)
{
    static const struct call root;
    return stack ? calls.items[stack] : &root;
}

const struct kt_python_call *kt_python_call_at(uint32_t stack)
{
    return &call_at(stack)->shown;
}

static KT_RARE uint32_t add_call(uint32_t parent, struct step step, uint64_t hash)
{
    struct call call = {call_at(parent)->shown, hash};
    struct kt_python_call *shown = &call.shown;
    enum kt_file_rank rank = step.place->file->rank;

    shown->parent = parent;
    shown->place = step.place;
    if (rank >= (shown->line ? shown->line->file->rank : KT_FILE_LAUNCHER))
        shown->line = step.place;
    if (step.place->role == KT_ROLE_CLOSURE)
        shown->module = shown->outermost_module = NULL;
    else if (step.place->role == KT_ROLE_NODE)
        shown->node = step.owner;
    else if (step.owner)
        shown->module = step.owner;
    if (!shown->outermost_module)
        shown->outermost_module = shown->module;
    return kt_table_intern(&calls, hash, &call, sizeof call);
}

/* 0 when there is no room. */
static KT_APART uint32_t continue_stack(uint32_t parent, struct step step)
{
    uint64_t hash = kt_hash(&step, sizeof step, call_at(parent)->hash);
    uint32_t stack = kt_table_find(&calls, hash);

    if (stack)
        return stack;
    if (step.place->file->is_generated && kt_table_is_half_full(&calls))
        return parent;
    return add_call(parent, step, hash);
}

/* The stack that the frames make on top of another. */
static KT_APART KT_HOT uint32_t stack_of(struct look *look, uint32_t stack)
{
    size_t count = look->frames.count;

    while (look->level_count < count)
        look->levels[look->level_count++] = (struct level){0};
    for (size_t depth = 0; depth < count; depth++) {
        const struct kt_python_frame *frame = &look->frames.items[count - 1 - depth];
        struct level *level = &look->levels[depth];
        struct step step = {kt_python_place_of(frame, &look->memory, &level->hint)};

        if (!step.place)
            continue;
        if (!look->memory.may_go)
            step.owner =
                kt_python_owner_of(frame, step.place->role, &look->memory, level->step.owner);
        if (step.place != level->step.place || step.owner != level->step.owner ||
            stack != level->parent)
            *level = (struct level){level->hint, step, stack, continue_stack(stack, step)};
        if (!level->stack && !step.place->file->is_generated)
            return 0;
        stack = level->stack;
    }
    return look->memory.has_failed ? 0 : stack;
}

static void make_look_key(void)
{
    has_look_key = pthread_key_create(&look_key, free) == 0;
}

static KT_RARE struct look *new_look(const struct kt_python *python)
{
    char name[16] = "";
    /* Not cleared, since few threads ever touch most of it. */
    struct look *look = has_look_key ? malloc(sizeof *look) : NULL;

    if (!look || pthread_setspecific(look_key, look) != 0) {
        free(look);
        kt_note_no_memory();
        return NULL;
    }
    prctl(PR_GET_NAME, name);
    look->kind = gettid() == getpid()                    ? MAIN
                 : kt_starts_with(name, AUTOGRAD_THREAD) ? AUTOGRAD
                                                         : OTHER;
    look->borrowed_from = look->borrowed = look->level_count = 0;
    look->borrowed_for = KT_NO_BACKWARD_PASS;
    kt_python_memory_init(&look->memory, python);
    return look;
}

/* NULL when there is no memory. */
static struct look *start_look(const struct kt_python *python)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_look_key);

    struct look *look = has_look_key ? pthread_getspecific(look_key) : NULL;
    if (!look)
        look = new_look(python);
    if (look)
        kt_python_memory_expire(&look->memory);
    return look;
}

static void copy_frames(struct look *look, uintptr_t thread, bool may_go)
{
    look->memory.may_go = may_go;
    look->memory.has_failed = false;
    kt_python_frames_copy(&look->frames, &look->memory, thread);
}

uint32_t kt_python_stack_of(const struct kt_python *python, uintptr_t thread)
{
    struct look *look = start_look(python);
    if (!look)
        return 0;
    copy_frames(look, thread, true);
    return stack_of(look, 0);
}

static uint32_t borrow_from(struct look *look)
{
    struct kt_python_frames *frames = &look->frames;

    for (size_t i = 0; i < frames->count; i++)
        frames->items[i].first_local = 0;
    uint64_t hash = kt_hash(frames->items, frames->count * sizeof *frames->items, 0);
    if (hash == look->borrowed_from)
        return look->borrowed;

    const struct kt_python_place *top =
        frames->count
            ? kt_python_place_of(frames->items, &look->memory, &(struct kt_python_hint){0})
            : NULL;
    if (!top || top->role != KT_ROLE_BACKWARD)
        return 0;
    look->borrowed_from = hash;
    return look->borrowed = stack_of(look, 0);
}

static uint32_t borrow(struct look *look)
{
    uint32_t stack = 0;

    for (size_t i = 0; !stack && i < KT_LENGTH(launchers) && launchers[i]; i++) {
        copy_frames(look, launchers[i], true);
        stack = borrow_from(look);
    }
    return stack;
}

/* The caller of backward() stands still until the pass ends, and reading it costs microseconds. */
static uint32_t borrow_once_a_pass(struct look *look)
{
    int pass = kt_autograd_pass();
    if (pass != KT_NO_BACKWARD_PASS && pass == look->borrowed_for)
        return look->borrowed;

    uint32_t stack = borrow(look);
    look->borrowed_for = stack ? pass : KT_NO_BACKWARD_PASS;
    return stack;
}

static void remember_launcher(uintptr_t thread)
{
    for (size_t i = 0; i < KT_LENGTH(launchers); i++)
        if (launchers[i] == thread)
            return;
    launchers[launcher_count++ % KT_LENGTH(launchers)] = thread;
}

uint32_t kt_python_stack_here(const struct kt_python *python, bool *is_in_backward)
{
    struct look *look = start_look(python);
    if (!look)
        return 0;

    uintptr_t thread = python->this_thread();
    uint32_t base = look->kind == AUTOGRAD ? borrow_once_a_pass(look) : 0;
    /* At exit the main thread frees the frames of the others, but not what those refer to. */
    copy_frames(look, thread, look->kind != MAIN);
    look->memory.may_go = false;

    bool has_frames = look->frames.count;
    if (look->kind != AUTOGRAD && has_frames)
        remember_launcher(thread);
    /* PyTorch has not always named that thread. */
    if (look->kind == OTHER && !has_frames)
        base = borrow(look);
    *is_in_backward = base;
    return has_frames ? stack_of(look, base) : base;
}
