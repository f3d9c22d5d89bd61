#include "report/analysis/straggler.h"

#include "report/derive.h"

#include <stdio.h>

/* The wait must stand out from the noise in the collectives' time, and matter to the run. */
#define LEAST_SHARE_OF_COLLECTIVES 0.2
#define LEAST_SHARE_OF_WALL 0.03
/* A rank this close to the straggler, as a share of the wait, is late too. */
#define ALSO_LATE_SHARE 0.25

struct job {
    const struct kt_rank *ranks, *end;
    bool per_step;
};

static bool takes_part(const struct kt_rank *rank)
{
    return rank->collective_ns > 0;
}

static double collective_ns(const struct job *job, const struct kt_rank *rank)
{
    return job->per_step ? rank->collective_ns_per_step : rank->collective_ns;
}

static size_t count_up_to(const struct job *job, double ns)
{
    size_t count = 0;
    for (const struct kt_rank *rank = job->ranks; rank < job->end; rank++)
        count += takes_part(rank) && collective_ns(job, rank) <= ns;
    return count;
}

/* The time of the rank that is `nth` from the least, to a nanosecond. By halving, since sorting
 * would need memory. */
static double nth_least_ns(const struct job *job, size_t nth, double most_ns)
{
    double low_ns = 0, high_ns = most_ns;
    for (int i = 0; i < 64 && high_ns - low_ns > 0.25; i++) {
        double middle_ns = (low_ns + high_ns) / 2;
        *(count_up_to(job, middle_ns) >= nth ? &high_ns : &low_ns) = middle_ns;
    }
    return high_ns;
}

/* Runs that followed one another wait for nobody. They repeat a rank, or with no launcher they
 * started further apart than they ran. */
static bool ran_with(const struct job *job, const struct kt_rank *late)
{
    for (const struct kt_rank *rank = job->ranks; rank < job->end; rank++) {
        double apart_ns = fabs((double)(rank->started_unix - late->started_unix)) * KT_SECOND;
        if (rank != late && takes_part(rank) && rank->rank == late->rank &&
            (rank->rank >= 0 || apart_ns > fmax(late->wall_ns, KT_SECOND)))
            return false;
    }
    return true;
}

static void describe(struct kt_straggler *straggler, const struct job *job)
{
    const struct kt_rank *late = &job->ranks[straggler->rank];
    double least_ns = collective_ns(job, late);
    size_t others = count_up_to(job, least_ns + ALSO_LATE_SHARE * straggler->wait_ns) - 1;
    struct kt_figure also = {0};

    if (others)
        also = kt_figure(" %zu more %s nearly as late.", others, others == 1 ? "is" : "are");
    snprintf(straggler->sentence, sizeof straggler->sentence,
             "The others wait for %s%s%.100s: it spends %s%s in collectives, and they spend %s.%s",
             kt_rank_label(late).text, late->host ? " on " : "", late->host ? late->host : "",
             kt_duration(least_ns).text, job->per_step ? " per step" : "",
             kt_duration(least_ns + straggler->wait_ns).text, also.text);
}

struct kt_straggler kt_straggler_of(const struct kt_profile *profile)
{
    struct kt_straggler none = {0};
    if (profile->rank_count < 2)
        return none;

    /* Steps leave out the first collective, which waits for whichever rank loads last. */
    struct job job = {profile->ranks, profile->ranks + profile->rank_count, true};
    for (const struct kt_rank *rank = job.ranks; rank < job.end; rank++)
        job.per_step &= !takes_part(rank) || rank->collective_ns_per_step > 0;

    const struct kt_rank *late = NULL;
    double most_ns = 0;
    for (const struct kt_rank *rank = job.ranks; rank < job.end; rank++) {
        if (!takes_part(rank))
            continue;
        most_ns = fmax(most_ns, collective_ns(&job, rank));
        if (!late || collective_ns(&job, rank) < collective_ns(&job, late))
            late = rank;
    }
    size_t count = count_up_to(&job, most_ns);
    if (!late || count < 2 || !ran_with(&job, late))
        return none;

    double usual_ns = nth_least_ns(&job, 1 + count / 2, most_ns);
    double wait_ns = round(usual_ns - collective_ns(&job, late));
    double wall_ns = job.per_step ? profile->steps.wall_ns : late->wall_ns;
    if (wait_ns < LEAST_SHARE_OF_COLLECTIVES * usual_ns || wait_ns < LEAST_SHARE_OF_WALL * wall_ns)
        return none;

    struct kt_straggler straggler = {true, job.per_step, (uint32_t)(late - job.ranks), wait_ns};
    describe(&straggler, &job);
    return straggler;
}
