#include "report/json/read_ahead.h"

static void *read_slot(void *argument)
{
    struct kt_reading_slot *slot = argument;
    slot->was_read = slot->owner->read(slot->path, &slot->profile, &slot->error);
    return NULL;
}

static void start_more(struct kt_read_ahead *reader)
{
    while (reader->started < reader->count &&
           reader->started - reader->taken < KT_MOST_READ_AHEAD) {
        struct kt_reading_slot *slot = &reader->slots[reader->started % KT_MOST_READ_AHEAD];
        *slot = (struct kt_reading_slot){reader, reader->paths[reader->started++]};
        slot->has_thread = pthread_create(&slot->thread, NULL, read_slot, slot) == 0;
    }
}

bool kt_read_ahead_next(struct kt_read_ahead *reader, struct kt_profile *profile,
                        struct kt_error *error)
{
    start_more(reader);
    struct kt_reading_slot *slot = &reader->slots[reader->taken++ % KT_MOST_READ_AHEAD];
    if (slot->has_thread)
        pthread_join(slot->thread, NULL);
    else
        read_slot(slot);
    *profile = slot->profile;
    *error = slot->error;
    return slot->was_read;
}

void kt_read_ahead_stop(struct kt_read_ahead *reader)
{
    while (reader->taken < reader->started) {
        struct kt_reading_slot *slot = &reader->slots[reader->taken++ % KT_MOST_READ_AHEAD];
        if (slot->has_thread)
            pthread_join(slot->thread, NULL);
        kt_profile_free(&slot->profile);
    }
}
