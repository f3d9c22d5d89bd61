/* A timer is the pair of stamps around one launch, from a context's pool to its reading:
 *
 *     gate | the program's launch | end stamp | the host opens the gate
 *
 * Any thread. No function here waits for the GPU, but for kt_timers_set_up(). */
#pragma once

#include "backend/cuda/failure/trail.h"
#include "backend/cuda/timer/calibrate.h"
#include "backend/cuda/timer/event_pair.h"

#include <pthread.h>

struct kt_timer {
    struct kt_timer *next;
    struct kt_stamp_pair *stamps;
    struct kt_ticket ticket; /* Has no cell when the gate serves something else than a reading. */
    struct kt_reading reading;
    struct kt_trail *trail; /* Of its launch's stream. */
    double offset_ns;
    pthread_t thread;
    uint64_t launched_ns; /* When the program's launch call returned. */
    uint64_t stopped_ns;  /* When a deferred end stamp was queued; otherwise 0. */
    uint32_t submission;  /* From kt_record_submission(). */
    bool has_end;
    bool is_first; /* Its launch is timed whatever the budget. */
    bool spoilt;   /* Other work may lie between its stamps. */
};

/* One context's timers. */
struct kt_timers {
    atomic_bool ready;
    _Atomic float cost_ns; /* What timing a launch has lately cost, host and GPU. */
    struct kt_stamps stamps;
    struct kt_calibration calibration;
    struct kt_event_pairs events;

    pthread_mutex_t lock; /* Guards the rest. Never held across a call into the driver. */
    _Atomic uint32_t taken;
    uint32_t stalls_in_a_row;
    uint64_t resume_ns;
    struct kt_timer *spare, **newest_link;
    _Atomic(struct kt_timer *) oldest; /* Of those that await their stamps. */
    bool has_several_lanes;            /* Among those. */
    struct kt_timer pool[KT_STAMP_PAIRS];
};

/* With the context current and idle. If they are not `ready` afterwards, a note says so. */
void kt_timers_set_up(struct kt_timers *timers, CUdevice device);

struct kt_timer_request {
    double weight;   /* With which the launch was drawn. */
    bool overlaps;   /* A programmatic dependent launch. */
    bool is_routine; /* Others like it can stand in for its reading. */
};

/* Takes a timer and queues its gate. When many are in flight it draws again, which changes the
 * weight. NULL when the launch is not to be timed: the weight is then 0, unless its reading counts
 * as lost. */
struct kt_timer *kt_timer_start(struct kt_timers *timers, CUstream stream, uint64_t lane,
                                struct kt_timer_request *request);

/* Queues the end stamp and opens the gate. */
void kt_timer_stop(struct kt_timers *timers, struct kt_timer *timer, CUstream stream);

/* The same with an end stamp that is also the gate of the next launch, which halves the host's
 * work. Returns that launch's timer, which is vacant until it is started or submitted; or NULL. */
struct kt_timer *kt_timer_stop_with_gate(struct kt_timers *timers, struct kt_timer *timer,
                                         CUstream stream);

/* False when its gate has given up: the timer has then been submitted. */
bool kt_timer_start_vacant(struct kt_timers *timers, struct kt_timer *timer, bool overlaps);

/* Gives the timer back, opening its gate. One that was not stopped counts as a lost reading. */
void kt_timer_submit(struct kt_timers *timers, struct kt_timer *timer);

/* Records the readings that are in. Does nothing while another thread holds the lock. */
void kt_timers_read(struct kt_timers *timers);

/* Once the GPU will write no more stamps. Returns how many readings that lost. */
uint64_t kt_timers_abandon(struct kt_timers *timers);
