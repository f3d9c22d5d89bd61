#include "backend/attribution/ranges.h"

#include "core/live/focus.h"
#include "core/live/scopes.h"
#include "core/live/session.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"
#include "core/model/options.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LENDER_SHIFT = 40, THREAD_SHIFT = 44 };

struct range {
    uint64_t domain;
    uint64_t id;      /* 0 for one that was pushed. */
    const char *name; /* Core's copy. */
    uint32_t scope;
    uint32_t counted_in; /* The period in which its opening was counted; 0 for none. */
};

/* Never freed: a thread that ends leaves its record to the next that starts. */
struct thread {
    _Atomic uint32_t innermost, borrowed;
    _Atomic uint32_t counted_in; /* The period in which every open range was counted. */
    atomic_bool has_own_scopes, taken;
    uint32_t tagged, tagged_parent;
    /* One byte past the limit, so that core sees that a name is too long. */
    char tag[KT_MAX_SCOPE_NAME_BYTES + 2];
    struct thread *next;
    uint64_t number, ranges_started;
    bool lends;

    pthread_mutex_t lock; /* Guards the fields below: another thread may end a range. */
    uint64_t lent;
    uint64_t pushes_too_deep;
    uint32_t depth;
    struct range ranges[KT_MAX_SCOPE_DEPTH];
};

/* The number of threads that lend a scope, above the sum of those scopes. With one lender the sum
 * is its scope, so a borrower needs a single load. */
static struct {
    _Alignas(64) _Atomic uint64_t sum;
} lenders;

static _Atomic(struct thread *) threads;
static _Atomic uint32_t period = 1; /* Goes up at each reset. */
static KT_THREAD_LOCAL struct thread *self;
/* The thread has launched in a borrowed scope, so it works for the lender from now on. */
static KT_THREAD_LOCAL bool has_borrowed;
static pthread_key_t thread_end;
static bool has_thread_end;

static uint32_t scope_on_loan(void)
{
    uint64_t sum = atomic_load_explicit(&lenders.sum, memory_order_acquire);
    return sum >> LENDER_SHIFT == 1 ? (uint32_t)sum : 0;
}

/* Asking kt_recording() before the first launch would start the clock of KTRACE_SKIP. */
static bool is_recording(void)
{
    return kt_focus_enabled() &&
           (kt_session_has_calls() ? kt_recording() : !kt_settings()->skip_ns);
}

static uint32_t scope_at_depth(const struct thread *thread, uint32_t depth)
{
    return depth ? thread->ranges[depth - 1].scope : thread->borrowed;
}

static void publish(struct thread *thread)
{
    uint32_t own = thread->lends && thread->has_own_scopes ? thread->depth : 0;
    while (own && thread->ranges[own - 1].domain >= KT_FIRST_LIBRARY_DOMAIN)
        own--;

    uint64_t lent = own ? UINT64_C(1) << LENDER_SHIFT | scope_at_depth(thread, own) : 0;
    if (lent != thread->lent)
        lenders.sum += lent - thread->lent;
    thread->lent = lent;
    atomic_store_explicit(&thread->innermost, scope_at_depth(thread, thread->depth),
                          memory_order_release);
}

static void count_opening(struct range *range)
{
    if (range->counted_in != period)
        kt_scope_enter(range->scope);
    range->counted_in = period;
}

/* Finds the scopes of the ranges from this depth on, which are new or have a new parent. */
static void place_ranges(struct thread *thread, uint32_t depth)
{
    for (; depth < thread->depth; depth++) {
        struct range *range = &thread->ranges[depth];
        range->scope = kt_scope_get(scope_at_depth(thread, depth), range->name);
        range->counted_in = 0;
        if (is_recording())
            count_opening(range);
        else
            thread->counted_in = 0;
    }
    publish(thread);
}

static void follow_lender(struct thread *thread)
{
    uint32_t borrowed = thread->has_own_scopes ? 0 : scope_on_loan();
    if (borrowed != thread->borrowed) {
        thread->borrowed = borrowed;
        place_ranges(thread, 0);
    }
}

static void leave_thread(void *state)
{
    struct thread *thread = state;

    pthread_mutex_lock(&thread->lock);
    thread->depth = 0;
    thread->borrowed = 0;
    thread->pushes_too_deep = 0;
    publish(thread);
    pthread_mutex_unlock(&thread->lock);
    thread->tag[0] = '\0';
    thread->has_own_scopes = false;
    if (thread == self)
        self = NULL;
    thread->taken = false;
}

static void forget_other_threads(void)
{
    for (struct thread *thread = threads; thread; thread = thread->next) {
        pthread_mutex_init(&thread->lock, NULL);
        if (thread != self)
            leave_thread(thread);
    }
    lenders.sum = self ? self->lent : 0;
    kt_ranges_reset();
}

static void watch_threads(void)
{
    has_thread_end = pthread_key_create(&thread_end, leave_thread) == 0;
    pthread_atfork(NULL, NULL, forget_other_threads);
}

static struct thread *new_thread(void)
{
    static _Atomic uint64_t count;
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread) {
        kt_note_no_memory();
        return NULL;
    }
    thread->taken = true;
    thread->number = ++count;
    thread->lends = kt_settings()->inherit_scopes;
    pthread_mutex_init(&thread->lock, NULL);
    thread->next = threads;
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
        ;
    return thread;
}

/* NULL with no memory. */
static struct thread *this_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (self)
        return self;

    pthread_once(&once, watch_threads);
    struct thread *spare = threads;
    while (spare && atomic_exchange(&spare->taken, true))
        spare = spare->next;
    self = spare ? spare : new_thread();
    if (has_thread_end)
        pthread_setspecific(thread_end, self);
    return self;
}

static void open_range(struct thread *thread, struct range range)
{
    pthread_mutex_lock(&thread->lock);
    if (range.domain < KT_FIRST_LIBRARY_DOMAIN && !has_borrowed && !thread->has_own_scopes)
        thread->has_own_scopes = true;
    follow_lender(thread);
    if (thread->depth < KT_MAX_SCOPE_DEPTH && !thread->pushes_too_deep) {
        struct range *opened = &thread->ranges[thread->depth++];
        *opened = range;
        opened->name = range.name && range.name[0] ? range.name : "<unnamed>";
        place_ranges(thread, thread->depth - 1);
        opened->name = kt_scope_name(opened->scope);
    } else {
        thread->pushes_too_deep += !range.id;
        kt_note("scope-depth-limit", "Scopes nested deeper than 64 count as their parent.");
    }
    pthread_mutex_unlock(&thread->lock);
}

/* Closes the latest range with this id, or with id 0 the latest push in the domain. */
static void close_range(struct thread *thread, uint64_t domain, uint64_t id)
{
    pthread_mutex_lock(&thread->lock);
    uint32_t after = thread->depth;
    while (after && (thread->ranges[after - 1].id != id ||
                     (!id && thread->ranges[after - 1].domain != domain)))
        after--;

    if (!id && thread->pushes_too_deep) {
        thread->pushes_too_deep--;
    } else if (after) {
        memmove(&thread->ranges[after - 1], &thread->ranges[after],
                (thread->depth - after) * sizeof(struct range));
        thread->depth--;
        place_ranges(thread, after - 1);
    }
    pthread_mutex_unlock(&thread->lock);
}

void kt_range_push(uint64_t domain, const char *name)
{
    if (this_thread())
        open_range(self, (struct range){.domain = domain, .name = name});
}

void kt_range_pop(uint64_t domain)
{
    if (self)
        close_range(self, domain, 0);
}

uint64_t kt_range_start(uint64_t domain, const char *name)
{
    if (!this_thread())
        return 0;
    uint64_t id = self->number << THREAD_SHIFT | ++self->ranges_started;
    open_range(self, (struct range){domain, id, name});
    return id;
}

void kt_range_end(uint64_t id)
{
    for (struct thread *thread = threads; thread; thread = thread->next)
        if (thread->number == id >> THREAD_SHIFT)
            close_range(thread, 0, id);
}

void kt_ranges_tag(const char *name)
{
    if (!this_thread())
        return;
    size_t bytes = name ? strnlen(name, sizeof self->tag - 1) : 0;
    memcpy(self->tag, name ? name : "", bytes);
    self->tag[bytes] = '\0';
    self->tagged_parent = UINT32_MAX;
}

void kt_ranges_reset(void)
{
    period++;
}

/* Follows the lender, and counts the ranges opened before a reset or while nothing was recorded. */
static KT_APART void catch_up(struct thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    follow_lender(thread);
    if (thread->counted_in != period)
        thread->tagged_parent = UINT32_MAX;
    thread->counted_in = period;
    for (uint32_t depth = 0; depth < thread->depth; depth++)
        count_opening(&thread->ranges[depth]);
    pthread_mutex_unlock(&thread->lock);
}

uint32_t kt_ranges_scope(void)
{
    struct thread *thread = self;
    if (!thread) {
        uint32_t borrowed = scope_on_loan();
        has_borrowed |= borrowed != 0;
        return borrowed;
    }

    if (thread->counted_in != period ||
        (!thread->has_own_scopes && thread->borrowed != scope_on_loan()))
        catch_up(thread);
    has_borrowed |= thread->borrowed != 0;
    uint32_t scope = thread->innermost;
    if (!thread->tag[0])
        return scope;
    if (thread->tagged_parent != scope) {
        thread->tagged_parent = scope;
        thread->tagged = kt_scope_get(scope, thread->tag);
        if (thread->tagged != scope)
            kt_scope_enter(thread->tagged);
    }
    return thread->tagged;
}
