#include "backend/attribution/origins/python/stacks.h"

#include "backend/attribution/origins/table.h"
#include "base/hash.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CALLERS_OF_BACKWARD = 16 };
#define AUTOGRAD_THREAD "pt_autograd"

/* By a hash of the whole stack, so that a known one takes one look-up. */
static struct kt_table calls = KT_TABLE(KT_MAX_PYTHON_FRAMES);

struct call {
    struct kt_python_call shown;
    uint64_t hash;
};

/* The latest threads to launch from Python. One of them is what the autograd thread works for. */
static _Atomic uintptr_t launchers[MOST_CALLERS_OF_BACKWARD];
static atomic_uint launcher_count;

static KT_THREAD_LOCAL struct {
    enum { UNSEEN, MAIN, AUTOGRAD, OTHER } kind;
    uint32_t borrowed;      /* The last stack that it borrowed, */
    uint64_t borrowed_from; /* and a hash of those frames. */
} self;

/* What one look at a thread needs. */
struct look {
    struct kt_python_memory memory;
    struct kt_python_frames frames;
};

static const struct call *call_at(uint32_t stack)
{
    static const struct call root;
    return stack ? calls.items[stack] : &root;
}

const struct kt_python_call *kt_python_call_at(uint32_t stack)
{
    return &call_at(stack)->shown;
}

/* A frame as the tree tells it from others. Hashed as bytes. */
struct step {
    const struct kt_python_place *place;
    const char *owner;
};

static uint32_t add_call(uint32_t parent, struct step step, uint64_t hash)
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

/* The place is NULL for a frame that is left out. */
static struct step step_of(struct look *look, size_t index)
{
    const struct kt_python_frame *frame = &look->frames.items[index];
    struct step step = {kt_python_place_of(frame, &look->memory)};

    if (step.place && !look->memory.may_go)
        step.owner = kt_python_owner_of(frame, step.place->role, &look->memory);
    return step;
}

static KT_RARE uint32_t add_stack(struct look *look, uint32_t stack)
{
    for (size_t i = look->frames.count; i-- > 0;) {
        struct step step = step_of(look, i);
        if (!step.place)
            continue;
        uint64_t hash = kt_hash(&step, sizeof step, call_at(stack)->hash);
        if (step.place->file->is_generated && kt_table_is_half_full(&calls) &&
            !kt_table_find(&calls, hash))
            continue;
        if (!(stack = add_call(stack, step, hash)))
            break;
    }
    return look->memory.has_failed ? 0 : stack;
}

/* The stack that the frames make on top of `base`. */
static uint32_t stack_of(struct look *look, uint32_t base)
{
    uint64_t hash = call_at(base)->hash;

    for (size_t i = look->frames.count; i-- > 0;) {
        struct step step = step_of(look, i);
        if (step.place)
            hash = kt_hash(&step, sizeof step, hash);
    }
    uint32_t stack = kt_table_find(&calls, hash);
    return stack ? stack : add_stack(look, base);
}

static void copy_frames(struct look *look, const struct kt_python *python, uintptr_t thread,
                        bool may_go)
{
    kt_python_memory_open(&look->memory, python, may_go);
    kt_python_frames_copy(&look->frames, &look->memory, thread);
}

uint32_t kt_python_stack_of(const struct kt_python *python, uintptr_t thread)
{
    struct look look;
    copy_frames(&look, python, thread, true);
    return add_stack(&look, 0);
}

static uint32_t borrow_from(struct look *look)
{
    struct kt_python_frames *frames = &look->frames;

    for (size_t i = 0; i < frames->count; i++)
        frames->items[i].first_local = 0;
    uint64_t hash = kt_hash(frames->items, frames->count * sizeof *frames->items, 0);
    if (hash == self.borrowed_from)
        return self.borrowed;

    const struct kt_python_place *top =
        frames->count ? kt_python_place_of(frames->items, &look->memory) : NULL;
    if (!top || top->role != KT_ROLE_BACKWARD)
        return 0;
    self.borrowed_from = hash;
    return self.borrowed = add_stack(look, 0);
}

static uint32_t borrow(struct look *look, const struct kt_python *python)
{
    uint32_t stack = 0;

    for (size_t i = 0; !stack && i < KT_LENGTH(launchers) && launchers[i]; i++) {
        copy_frames(look, python, launchers[i], true);
        stack = borrow_from(look);
    }
    return stack;
}

static void remember_launcher(uintptr_t thread)
{
    for (size_t i = 0; i < KT_LENGTH(launchers); i++)
        if (launchers[i] == thread)
            return;
    launchers[launcher_count++ % KT_LENGTH(launchers)] = thread;
}

static KT_RARE void meet_thread(void)
{
    char name[16] = "";

    prctl(PR_GET_NAME, name);
    self.kind = syscall(SYS_gettid) == getpid()                           ? MAIN
                : strncmp(name, AUTOGRAD_THREAD, strlen(AUTOGRAD_THREAD)) ? OTHER
                                                                          : AUTOGRAD;
}

uint32_t kt_python_stack_here(const struct kt_python *python, bool *is_in_backward)
{
    struct look look;
    uintptr_t thread = python->this_thread();

    if (self.kind == UNSEEN)
        meet_thread();
    uint32_t base = self.kind == AUTOGRAD ? borrow(&look, python) : 0;
    /* At exit the main thread frees the frames of the others, but not what those refer to. */
    copy_frames(&look, python, thread, self.kind != MAIN);
    look.memory.may_go = false;

    bool has_frames = look.frames.count;
    if (self.kind != AUTOGRAD && has_frames)
        remember_launcher(thread);
    /* PyTorch has not always named that thread. */
    if (self.kind == OTHER && !has_frames)
        base = borrow(&look, python);
    *is_in_backward = base;
    return has_frames ? stack_of(&look, base) : base;
}
