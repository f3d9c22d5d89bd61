#include "backend/attribution/ranges.h"

#include "backend/attribution/open_ranges.h"
#include "base/thread.h"
#include "core/live/focus.h"
#include "core/live/host.h"
#include "core/live/scopes.h"
#include "core/live/session.h"
#include "core/model/notes.h"
#include "core/model/options.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { OPENING_SHIFT = 32, LENDER_SHIFT = 40, THREAD_SHIFT = 44 };
/* Lent in place of a scope that the lender has yet to find or to count. */
enum { UNSETTLED = 1 << 20 };
_Static_assert(UNSETTLED > KT_MAX_SCOPES + 1, "UNSETTLED must be no scope's index");

/* Never freed: a thread that ends leaves its record to the next that starts. */
struct thread {
    /* The innermost scope, below the number of its opening: every "step N" has the same scope. */
    _Atomic uint64_t innermost;
    _Atomic uint32_t borrowed;
    /* The period in which every open range was placed and counted; 0 for none. */
    _Atomic uint32_t settled_in;
    atomic_bool has_own_scopes, taken;
    uint32_t tagged, tag_counted_in;
    uint64_t tagged_in; /* The `innermost` for which `tagged` holds. */
    struct kt_range_name tag;
    struct thread *next;
    uint64_t number, ranges_started;
    bool lends;

    pthread_mutex_t lock; /* Guards the fields below: another thread may end a range. */
    uint64_t lent;
    struct kt_open_ranges open;
};

/* The number of threads that lend a scope, above the sum of those scopes. With one lender the sum
 * is its scope, so a borrower needs a single load. */
static struct {
    _Alignas(64) _Atomic uint64_t sum;
} lenders;

static _Atomic(struct thread *) threads;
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

/* The range that the thread lends; NULL for none. */
static const struct kt_range *last_own_range(const struct thread *thread)
{
    const struct kt_range *ranges = thread->open.ranges;
    uint32_t own = thread->lends && thread->has_own_scopes ? thread->open.count : 0;
    while (own && ranges[own - 1].domain >= KT_FIRST_LIBRARY_DOMAIN)
        own--;
    return own ? &ranges[own - 1] : NULL;
}

static void lend(struct thread *thread, bool is_settled)
{
    const struct kt_range *own = last_own_range(thread);
    uint64_t lent = own ? UINT64_C(1) << LENDER_SHIFT | (is_settled ? own->scope : UNSETTLED) : 0;

    if (lent != thread->lent)
        lenders.sum += lent - thread->lent;
    thread->lent = lent;
}

/* Leaves the ranges to be placed by the next launch that needs them, so that those which close
 * before it take no room. */
static void unsettle(struct thread *thread)
{
    atomic_store_explicit(&thread->settled_in, 0, memory_order_relaxed);
    lend(thread, false);
}

/* Places the ranges, and counts them unless ktrace is paused, when Vulkan still needs a scope for
 * the commands that it records. */
static void settle(struct thread *thread, bool recording)
{
    const struct kt_open_ranges *open = &thread->open;
    uint32_t counting_in = recording ? kt_range_period : 0;
    uint64_t innermost = thread->borrowed;

    kt_open_ranges_place(&thread->open, thread->borrowed, counting_in);
    if (open->count) {
        const struct kt_range *last = &open->ranges[open->count - 1];
        innermost = (uint64_t)last->opening << OPENING_SHIFT | last->scope;
    }
    atomic_store_explicit(&thread->innermost, innermost, memory_order_release);
    atomic_store_explicit(&thread->settled_in, counting_in, memory_order_release);
    lend(thread, recording);
}

/* The lender may be waiting for this thread's launch, so its ranges are settled for it. */
static KT_RARE uint32_t settle_lender(void)
{
    uint32_t scope = 0;
    for (struct thread *thread = threads; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->lock);
        const struct kt_range *own = last_own_range(thread);
        if (own) {
            settle(thread, kt_would_record());
            scope = own->scope;
        }
        pthread_mutex_unlock(&thread->lock);
    }
    return scope;
}

/* Call it with no thread's lock held. */
static uint32_t borrow(void)
{
    uint32_t scope = scope_on_loan();
    return scope == UNSETTLED ? settle_lender() : scope;
}

static void clear_thread(struct thread *thread)
{
    kt_open_ranges_clear(&thread->open);
    thread->borrowed = 0;
    unsettle(thread);
    thread->tag.text[0] = '\0';
    thread->has_own_scopes = false;
}

static void leave_thread(void *state)
{
    struct thread *thread = state;

    pthread_mutex_lock(&thread->lock);
    kt_open_ranges_book(&thread->open);
    clear_thread(thread);
    pthread_mutex_unlock(&thread->lock);
    self = NULL;
    thread->taken = false;
}

static void forget_other_threads(void)
{
    for (struct thread *thread = threads; thread; thread = thread->next) {
        bool was_changing = pthread_mutex_trylock(&thread->lock) != 0;
        if (was_changing)
            pthread_mutex_init(&thread->lock, NULL);
        else
            pthread_mutex_unlock(&thread->lock);
        if (thread == self)
            continue;
        /* Its array may have been in the middle of a move. */
        if (was_changing)
            thread->open = (struct kt_open_ranges){0};
        clear_thread(thread);
        thread->taken = false;
    }
    lenders.sum = self ? self->lent : 0;
    kt_ranges_reset();
}

/* Before a report. A signal may have stopped the holder of a lock, so the wait for it is short. */
static void book_open_ranges(uint64_t deadline_ns)
{
    (void)deadline_ns;
    for (struct thread *thread = threads; thread; thread = thread->next) {
        if (!kt_lock_within(&thread->lock, 50 * KT_MILLISECOND))
            continue;
        kt_open_ranges_book(&thread->open);
        pthread_mutex_unlock(&thread->lock);
    }
}

static void watch_threads(void)
{
    static struct kt_source source = {.collect = book_open_ranges};

    kt_session_add_source(&source);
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

static void open_range(struct thread *thread, uint64_t domain, uint64_t id, const char *name)
{
    bool recording = kt_would_record();

    kt_record_range_edge();
    if (domain < KT_FIRST_LIBRARY_DOMAIN && !has_borrowed && !thread->has_own_scopes)
        thread->has_own_scopes = true;
    uint32_t borrowed = recording && !thread->has_own_scopes ? borrow() : 0;

    pthread_mutex_lock(&thread->lock);
    atomic_store_explicit(&thread->borrowed, borrowed, memory_order_relaxed);
    kt_open_ranges_add(&thread->open, domain, id, name && name[0] ? name : "<unnamed>");
    if (recording)
        settle(thread, true);
    else
        unsettle(thread);
    pthread_mutex_unlock(&thread->lock);
}

static void close_range(struct thread *thread, uint64_t domain, uint64_t id)
{
    kt_record_range_edge();
    pthread_mutex_lock(&thread->lock);
    kt_open_ranges_remove(&thread->open, domain, id);
    /* Unsettled ranges stay so: one that only outlasts a pause or a reset is not counted. */
    if (thread->settled_in == kt_range_period && kt_would_record())
        settle(thread, true);
    else
        unsettle(thread);
    pthread_mutex_unlock(&thread->lock);
}

void kt_range_push(uint64_t domain, const char *name)
{
    if (this_thread())
        open_range(self, domain, 0, name);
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
    open_range(self, domain, id, name);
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
    kt_range_name_set(&self->tag, name ? name : "");
    self->tagged_in = UINT64_MAX;
}

void kt_ranges_reset(void)
{
    kt_range_period++;
    /* A lender may make no launch of its own, so its borrowers must count its ranges again. */
    for (struct thread *thread = threads; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->lock);
        unsettle(thread);
        pthread_mutex_unlock(&thread->lock);
    }
}

/* Follows the lender, and settles the ranges that were opened before a reset or during a pause. */
static KT_APART void catch_up(struct thread *thread)
{
    uint32_t borrowed = thread->has_own_scopes ? 0 : borrow();

    pthread_mutex_lock(&thread->lock);
    thread->borrowed = borrowed;
    settle(thread, kt_would_record());
    pthread_mutex_unlock(&thread->lock);
}

static KT_APART void place_tag(struct thread *thread, uint64_t innermost)
{
    uint32_t parent = (uint32_t)innermost;
    bool recording = kt_would_record();

    thread->tagged = kt_scope_get(parent, thread->tag.text);
    thread->tagged_in = recording ? innermost : UINT64_MAX;
    thread->tag_counted_in = kt_range_period;
    if (recording && thread->tagged != parent)
        kt_scope_enter(thread->tagged);
}

uint32_t kt_ranges_scope(void)
{
    struct thread *thread = self;
    if (!thread) {
        uint32_t borrowed = borrow();
        has_borrowed |= borrowed != 0;
        return borrowed;
    }

    if (thread->settled_in != kt_range_period ||
        (!thread->has_own_scopes && thread->borrowed != scope_on_loan()))
        catch_up(thread);
    has_borrowed |= thread->borrowed != 0;
    uint64_t innermost = thread->innermost;
    if (!thread->tag.text[0])
        return (uint32_t)innermost;
    if (thread->tagged_in != innermost || thread->tag_counted_in != kt_range_period)
        place_tag(thread, innermost);
    return thread->tagged;
}

uint32_t kt_ranges_peek(void)
{
    const struct thread *thread = self;
    uint32_t lent = thread && thread->has_own_scopes ? 0 : scope_on_loan();

    if (!thread || thread->settled_in != kt_range_period || thread->borrowed != lent)
        return lent == UNSETTLED ? 0 : lent;
    uint64_t innermost = thread->innermost;
    return thread->tag.text[0] && thread->tagged_in == innermost ? thread->tagged
                                                                 : (uint32_t)innermost;
}
