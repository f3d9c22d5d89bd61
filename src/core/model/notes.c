#include "core/model/notes.h"

#include "base/message.h"
#include "core/model/bounds.h"

#include <inttypes.h>
#include <string.h>

atomic_bool kt_notes_have_report;

static struct note {
    _Atomic(const char *) code;
    _Atomic(const char *) message; /* NULL until it is raised, and after a reset. */
    _Atomic uint64_t count;
    atomic_bool lasting;
} notes[KT_MAX_NOTES];

static struct note *raise_note(const char *code, uint64_t count, const char *message)
{
    struct note *note = notes;
    for (; note < notes + KT_MAX_NOTES - 1; note++) {
        const char *held = note->code;
        if (!held && atomic_compare_exchange_strong(&note->code, &held, code))
            break;
        if (held == code || strcmp(held, code) == 0)
            break;
    }
    if (count)
        note->count += count;
    if (!note->message)
        note->message = message;
    return note;
}

KT_RARE void kt_note(const char *code, const char *message)
{
    raise_note(code, 0, message);
}

KT_RARE void kt_note_lasting(const char *code, const char *message)
{
    raise_note(code, 0, message)->lasting = true;
}

KT_RARE void kt_note_count(const char *code, uint64_t count, const char *message)
{
    if (count)
        raise_note(code, count, message);
}

KT_RARE void kt_warn_if_no_report(const char *cause)
{
    static atomic_bool warned;

    if (!kt_notes_have_report && !atomic_exchange(&warned, true))
        kt_warn("%s, so the report may be incomplete or missing", cause);
}

KT_RARE void kt_note_no_memory(void)
{
    kt_warn_if_no_report("out of memory");
    kt_note("no-memory", "ktrace ran out of memory, so some calls lack their name or their time.");
}

bool kt_notes_snapshot(struct kt_profile *profile)
{
    bool copied = true;
    for (struct note *note = notes; copied && note < notes + KT_MAX_NOTES && note->code; note++) {
        const char *message = note->message;
        uint64_t count = note->count;
        if (message && count)
            copied = kt_profile_note(profile, note->code, "%s: %" PRIu64 ".", message, count);
        else if (message)
            copied = kt_profile_note(profile, note->code, "%s", message);
    }
    return copied;
}

KT_RARE void kt_notes_reset(void)
{
    for (struct note *note = notes; note < notes + KT_MAX_NOTES && note->code; note++) {
        if (!note->lasting)
            note->message = NULL;
        note->count = 0;
    }
}
