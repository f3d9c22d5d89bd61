#include "report/analysis/findings.h"

#include "report/analysis/time_split.h"
#include "report/derive.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LEAST_STEPS = 3,
    LEAST_CALLS_WITHOUT_STEPS = 20,
    /* A smaller copy costs its call and its wait, which pinning would not spare. */
    LEAST_COPY_BYTES = 64 << 10,
    MOST_PLACE_BYTES = 160,
    /* A step with fewer is a graph already, or has nothing to fuse. */
    LEAST_LAUNCHES_TO_FUSE = 5,
    /* A loader's workers deliver in bursts, so it stalls once in as many steps as it has workers.
     */
    LEAST_LOADER_PAUSES = 3,
    MOST_STEPS_PER_LOADER_PAUSE = 50,
};

#define LEAST_WALL_NS (10.0 * KT_MILLISECOND)
#define LEAST_WALL_WITHOUT_STEPS_NS (1.0 * KT_SECOND)
/* A place with this much of a cause's time stands for all of it. */
#define MAIN_PLACE_SHARE 0.8
/* With other work for this much of the wall time, copies run beside it and cost nothing. */
#define SATURATED_SHARE 0.98
/* What totals alone show is rough, so it must be larger to be told. */
#define LEAST_GUESSED_SHARE 0.25

enum cause { HOST, LAUNCH, SYNC, DRIVER, PAGEABLE, COPY, CAUSE_COUNT };

static const struct {
    const char *key;
    double least_share;
    const char *advice, *vulkan_advice; /* NULL where it is the same. */
} causes[CAUSE_COUNT] = {
    [HOST] = {"host", 0.08,
              "load and prepare the next batch while the GPU runs, with loader workers or "
              "prefetching",
              "unless the frame rate is capped, record the next work while the GPU runs"},
    [LAUNCH] = {"launch", 0.1, "fuse kernels, use larger batches or replay a CUDA graph",
                "put more work in each submit, or reuse command buffers"},
    [SYNC] = {"sync", 0.1, "read results less often, or queue the next work before waiting",
              "keep more than one submit in flight"},
    [DRIVER] = {"driver", 0.05, "allocate, load and compile once, ahead of the work, and reuse"},
    [PAGEABLE] = {"pageable", 0.03,
                  "pin that memory (pin_memory, cudaMallocHost) and copy asynchronously"},
    [COPY] = {"copy", 0.2, "keep the data on the GPU, or copy on a second stream beside kernels",
              "keep the data on the GPU, or copy on a transfer queue"},
};

struct place {
    const char *where, *call;
    double total_ns, pauses;
};

/* All times are over the stretch that is judged: the measured steps, or else the whole run. */
struct cost {
    double total_ns;
    struct place places[2]; /* The largest that are known. */
    double calls, bytes;    /* Of copies. */
    bool is_guess;
};

struct judge {
    const struct kt_profile *profile;
    double steps; /* 1 for a run that has none. */
    double wall_ns, work_ns, calls;
    bool has_cuda;
    /* Host time inside pageable uploads beyond their GPU time, which idle time may also hold. */
    double staging_ns;
    struct cost costs[CAUSE_COUNT];
};

static void add_place(struct cost *cost, struct place place)
{
    struct place *places = cost->places;

    cost->total_ns += place.total_ns;
    if (!place.where && !place.call)
        return;
    size_t at = 0;
    while (at < 2 && !(place.where && places[at].where && !strcmp(places[at].where, place.where)))
        at++;
    if (at < 2)
        places[at].total_ns += place.total_ns;
    else if (place.total_ns > places[1].total_ns)
        places[1] = place;
    if (places[1].total_ns > places[0].total_ns) {
        struct place larger = places[1];
        places[1] = places[0];
        places[0] = larger;
    }
}

/* The Python line with most of a row's time, else the scope or the native function with most of its
 * calls. A line that ran only before the steps, as one that loads weights does, is not to blame. */
static const char *place_of_row(const struct kt_profile *profile, const struct kt_kernel_row *row)
{
    const char *where = NULL;
    bool has_steps =
        kt_origin_rows_have_steps(row->origins, row->origin_count, row->in_steps.calls);
    uint64_t most = 0;
    double largest = 0;

    for (size_t i = 0; i < row->origin_count; i++) {
        const struct kt_origin_row *origin = &row->origins[i];
        const char *line = profile->origins.items[origin->origin].line;
        struct kt_in_steps part =
            has_steps ? origin->in_steps : (struct kt_in_steps){origin->calls, origin->total_ns};
        double size = row->stats.timed ? part.total_ns : (double)part.calls;
        if (line && size > largest) {
            largest = size;
            where = line;
        }
    }
    if (where)
        return where;
    for (const struct kt_site_row *site = row->sites; site < row->sites + row->site_count; site++) {
        if ((site->site.scope || site->site.stack) && site->calls > most) {
            most = site->calls;
            where = site->site.scope ? profile->scopes.nodes[site->site.scope].name
                                     : profile->stacks.nodes[site->site.stack].name;
        }
    }
    return where;
}

static struct kt_in_steps judged_part(const struct kt_profile *profile,
                                      const struct kt_kernel_row *row)
{
    return profile->steps.measured ? row->in_steps
                                   : (struct kt_in_steps){row->stats.calls, row->stats.total_ns};
}

static void add_copy(struct judge *judge, const struct kt_kernel_row *row)
{
    struct kt_in_steps part = judged_part(judge->profile, row);
    struct cost *cost = &judge->costs[row->route.pageable ? PAGEABLE : COPY];
    bool is_upload = row->route.direction == KT_HOST_TO_DEVICE;
    double largest_bytes = (double)row->amount / (double)row->stats.calls;

    for (size_t i = 0; i < row->shape_count; i++)
        if (row->shapes[i].dims.flags & KT_SHAPE_SIZED &&
            2 * row->shapes[i].stats.total_ns > row->stats.total_ns)
            largest_bytes = fmax(largest_bytes, (double)kt_dims_bytes(&row->shapes[i].dims));
    if ((!is_upload && row->route.direction != KT_DEVICE_TO_HOST) || !part.calls ||
        largest_bytes < LEAST_COPY_BYTES)
        return;

    double share = part.bytes > 0 ? fmin(part.bytes / (double)row->amount, 1)
                                  : (double)part.calls / (double)row->stats.calls;
    if (part.bytes > 0 && part.bytes < LEAST_COPY_BYTES * fmin(judge->steps, (double)part.calls))
        return;
    cost->calls += (double)part.calls;
    cost->bytes += (double)row->amount * share;
    /* With no reading, the place must still be known to claim the idle time there. */
    add_place(cost,
              (struct place){place_of_row(judge->profile, row), NULL, fmax(part.total_ns, 1)});
    if (is_upload && row->route.pageable)
        judge->staging_ns += fmax(row->launch_ns * share - part.total_ns, 0);
}

static bool is_at(const struct cost *cost, const char *where)
{
    for (size_t i = 0; where && i < KT_LENGTH(cost->places); i++)
        if (cost->places[i].where && strcmp(cost->places[i].where, where) == 0)
            return true;
    return false;
}

/* The part of an idle time in which the host was staging a pageable copy. */
static double claim_for_copies(struct judge *judge, const struct kt_idle *idle, double idle_ns)
{
    struct cost *copies = &judge->costs[PAGEABLE];
    double claimed_ns = 0;

    if (copies->calls > 0 && idle->call && strstr(idle->call, "Memcpy"))
        claimed_ns = idle_ns;
    else if (idle->cause != KT_IDLE_LAUNCH && is_at(copies, idle->where))
        claimed_ns = fmin(idle_ns, judge->staging_ns);
    judge->staging_ns = fmax(judge->staging_ns - claimed_ns, 0);
    if (claimed_ns > 0)
        add_place(copies, (struct place){idle->where, NULL, claimed_ns});
    return claimed_ns;
}

static void add_idle(struct judge *judge)
{
    static const enum cause cause_of[KT_IDLE_CAUSE_COUNT] = {
        [KT_IDLE_LAUNCH] = LAUNCH, [KT_IDLE_SYNC] = SYNC,          [KT_IDLE_HOST] = HOST,
        [KT_IDLE_DRIVER] = DRIVER, [KT_IDLE_KTRACE] = CAUSE_COUNT, [KT_IDLE_UNKNOWN] = CAUSE_COUNT};
    const struct kt_activity *activity = &judge->profile->activity;

    for (size_t i = 0; i < activity->idle_count; i++) {
        const struct kt_idle *idle = &activity->idle[i];
        double ns = idle->total_ns * (judge->wall_ns / activity->wall_ns);
        if (cause_of[idle->cause] == CAUSE_COUNT || kt_idle_reason(idle) != (size_t)idle->cause)
            continue;
        ns -= claim_for_copies(judge, idle, ns);
        add_place(&judge->costs[cause_of[idle->cause]],
                  (struct place){idle->where, idle->call, ns, idle->pauses});
    }
}

/* For a report with no activity, from the host's totals over the whole run. */
static void guess_idle(struct judge *judge)
{
    const struct kt_profile *profile = judge->profile;
    const struct kt_host *host = &profile->host;
    double scale = host->wall_ns > 0 ? fmin(judge->wall_ns / host->wall_ns, 1) : 0;

    if (kt_profile_launch_bound(profile))
        judge->costs[LAUNCH] = (struct cost){
            scale * (host->launching_wall_ns - host->launching_gpu_ns), .is_guess = true};

    /* Unless every call is in a step, the rest of the wall time may well be start-up. */
    double elsewhere_ns =
        fmin(host->wall_ns - host->launching_wall_ns - host->wait_ns - host->added_ns,
             host->wall_ns - judge->work_ns - judge->costs[LAUNCH].total_ns);
    if (profile->steps.derived && profile->steps.wall_ns > 0 && host->launching_wall_ns > 0 &&
        elsewhere_ns >= LEAST_GUESSED_SHARE * host->wall_ns)
        judge->costs[HOST] = (struct cost){elsewhere_ns, .is_guess = true};
}

/* Copies cost only what other work does not hide. */
static void drop_hidden_copies(struct judge *judge, double pageable_ns)
{
    const struct kt_activity *activity = &judge->profile->activity;
    struct cost *copies = &judge->costs[COPY];
    double busy_ns =
        activity->wall_ns > 0 ? activity->busy_ns / activity->wall_ns * judge->wall_ns : 0;

    copies->total_ns = fmin(copies->total_ns, busy_ns - (judge->work_ns - copies->total_ns));
    if (judge->work_ns - pageable_ns >= SATURATED_SHARE * judge->wall_ns &&
        busy_ns >= SATURATED_SHARE * judge->wall_ns)
        judge->costs[PAGEABLE].total_ns = 0;
}

static struct judge judge_of(const struct kt_profile *profile)
{
    const struct kt_steps *steps = &profile->steps;
    struct judge judge = {profile, steps->measured ? (double)steps->measured : 1};

    judge.wall_ns = steps->wall_ns > 0              ? steps->wall_ns * judge.steps
                    : profile->activity.wall_ns > 0 ? profile->activity.wall_ns
                                                    : profile->host.wall_ns;
    judge.work_ns = steps->measured ? steps->gpu_ns * judge.steps : kt_profile_work_ns(profile);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        if (kt_apis[row->api].on_gpu)
            judge.calls += (double)row->stats.calls;
        if (row->kind == KT_KIND_COPY && row->stats.calls)
            add_copy(&judge, row);
    }
    for (size_t i = 0; i < profile->device_count; i++)
        judge.has_cuda |= profile->devices[i].api == KT_API_CUDA;

    double pageable_ns = judge.costs[PAGEABLE].total_ns;
    if (profile->activity.wall_ns > 0)
        add_idle(&judge);
    else
        guess_idle(&judge);
    drop_hidden_copies(&judge, pageable_ns);
    return judge;
}

static bool is_long_enough(const struct judge *judge)
{
    const struct kt_profile *profile = judge->profile;
    double processes = profile->rank_count ? (double)profile->rank_count : 1;

    if (judge->steps >= LEAST_STEPS * processes)
        return judge->wall_ns >= LEAST_WALL_NS * processes;
    return judge->wall_ns >= LEAST_WALL_WITHOUT_STEPS_NS * processes &&
           judge->calls >= LEAST_CALLS_WITHOUT_STEPS * processes;
}

KT_PRINTF(2, 3) static void say(struct kt_finding *finding, const char *format, ...)
{
    size_t used = strlen(finding->sentence);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(finding->sentence + used, sizeof finding->sentence - used, format, arguments);
    va_end(arguments);
}

/* A long name is cut between characters, so that the advice still fits. */
static void say_name(struct kt_finding *finding, const char *before, const char *name)
{
    size_t bytes = strnlen(name, MOST_PLACE_BYTES);
    while (bytes && ((unsigned char)name[bytes] & 0xc0) == 0x80)
        bytes--;
    say(finding, "%s%.*s%s", before, (int)bytes, name, name[bytes] ? "..." : "");
}

static void say_what(struct kt_finding *finding, const struct judge *judge, enum cause cause)
{
    const struct kt_steps *steps = &judge->profile->steps;
    const struct cost *cost = &judge->costs[cause];
    struct kt_figure time = kt_figure(
        "%s%s %s (%s)", cost->is_guess ? "about " : "", kt_duration(finding->cost_ns).text,
        steps->measured ? "per step" : "of the run", kt_percent(finding->share).text);
    double launches = steps->measured ? steps->launches : judge->calls;
    const struct place *place = cost->places;

    if (cause == PAGEABLE || cause == COPY) {
        say(finding, "Copies %s take %s to move %s",
            cause == COPY ? "between the host and the GPU" : "with pageable host memory", time.text,
            kt_bytes(cost->bytes / judge->steps).text);
        return;
    }
    say(finding, "The GPU is idle for %s ", time.text);
    if (cause == HOST)
        say(finding, "while the host is loading data, computing or sleeping");
    else if (cause == LAUNCH && launches >= 1)
        say(finding, "because the host cannot keep up with %s launches of %s on average",
            kt_mean_count(launches).text,
            kt_duration(judge->work_ns / judge->steps / launches).text);
    else if (cause == LAUNCH)
        say(finding, "because the host cannot launch fast enough");
    else if (cause == SYNC && steps->waits >= 1.5)
        say(finding, "after the program's %s waits for it",
            kt_mean_count(round(steps->waits)).text);
    else if (cause == SYNC)
        say(finding, "after the program waits for it");
    else if (place->call)
        say_name(finding,
                 place->total_ns >= MAIN_PLACE_SHARE * cost->total_ns
                     ? "while the host is in "
                     : "while the host is in driver calls such as ",
                 place->call);
    else
        say(finding, "while the host is in the driver");
}

static void say_where(struct kt_finding *finding, const struct judge *judge,
                      const struct cost *cost)
{
    const struct place *places = cost->places;

    if (!places->where)
        return;
    if (places->total_ns >= MAIN_PLACE_SHARE * cost->total_ns) {
        say_name(finding, ", at ", places->where);
        return;
    }
    say(finding, ", %s of it", kt_duration(places->total_ns / judge->steps).text);
    say_name(finding, " at ", places->where);
    if (places[1].where && places[1].total_ns >= (1 - MAIN_PLACE_SHARE) * cost->total_ns) {
        say(finding, " and %s", kt_duration(places[1].total_ns / judge->steps).text);
        say_name(finding, " at ", places[1].where);
    }
}

/* The pauses at the host's main place, if most steps have none; else 0. */
static double rare_pauses(const struct judge *judge, enum cause cause)
{
    const struct cost *cost = &judge->costs[cause];
    bool is_rare = cause == HOST && 2 * cost->places->pauses <= judge->steps &&
                   cost->places->total_ns >= MAIN_PLACE_SHARE * cost->total_ns;
    return is_rare ? cost->places->pauses : 0;
}

static void say_how_often(struct kt_finding *finding, const struct judge *judge, enum cause cause)
{
    double pauses = rare_pauses(judge, cause);

    if (pauses >= 1)
        say(finding, ", in %s %s of %s over %s steps", kt_mean_count(pauses).text,
            pauses == 1 ? "pause" : "pauses",
            kt_duration(judge->costs[cause].places->total_ns / pauses).text,
            kt_mean_count(judge->steps).text);
}

static const char *advice_for(const struct judge *judge, enum cause cause)
{
    const struct kt_steps *steps = &judge->profile->steps;
    double pauses = rare_pauses(judge, cause);

    if (pauses >= 1 &&
        (pauses < LEAST_LOADER_PAUSES * fmax((double)judge->profile->rank_count, 1) ||
         pauses * MOST_STEPS_PER_LOADER_PAUSE < judge->steps))
        return "do that work less often, or in another thread";
    if (!judge->has_cuda && causes[cause].vulkan_advice)
        return causes[cause].vulkan_advice;
    if (cause == LAUNCH && steps->measured && steps->launches < LEAST_LAUNCHES_TO_FUSE)
        return "give each launch more work, such as a larger batch or several steps";
    return causes[cause].advice;
}

static void describe(struct kt_finding *finding, const struct judge *judge, enum cause cause)
{
    const struct cost *cost = &judge->costs[cause];

    *finding = (struct kt_finding){causes[cause].key, round(cost->total_ns / judge->steps),
                                   fmin(cost->total_ns / judge->wall_ns, 1), cost->places->where};
    say_what(finding, judge, cause);
    say_where(finding, judge, cost);
    say_how_often(finding, judge, cause);
    say(finding, "; %s.", advice_for(judge, cause));
}

struct kt_findings kt_findings_of(const struct kt_profile *profile)
{
    struct kt_findings findings = {.per_step = profile->steps.measured > 0};
    struct judge judge = judge_of(profile);

    while (is_long_enough(&judge) && findings.count < KT_MAX_FINDINGS) {
        enum cause largest = CAUSE_COUNT;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (judge.costs[cause].total_ns >= causes[cause].least_share * judge.wall_ns &&
                (largest == CAUSE_COUNT ||
                 judge.costs[cause].total_ns > judge.costs[largest].total_ns))
                largest = cause;
        if (largest == CAUSE_COUNT)
            break;
        describe(&findings.items[findings.count++], &judge, largest);
        judge.costs[largest].total_ns = 0;
    }
    return findings;
}
