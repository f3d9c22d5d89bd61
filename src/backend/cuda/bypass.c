#include "backend/cuda/bypass.h"

#include "base/message.h"
#include "core/model/notes.h"

#define UNSEEN_LOAD                                                                               \
    "ktrace was not told when it was loaded, as in a program built with -pg or a library linked " \
    "with -nostartfiles."

static const char *const explanations[] = {
    [KT_BYPASS_DEEPBIND] = "Launches by the constructors and dependencies of a plugin opened with "
                           "RTLD_DEEPBIND may be uncounted: " UNSEEN_LOAD,
    [KT_BYPASS_NEIGHBOUR] = "Launches may be uncounted, since another library hooks dlsym and may "
                            "have reached the CUDA driver first: " UNSEEN_LOAD,
    [KT_BYPASS_REFUSED] = "Launches through RTLD_DEEPBIND, RTLD_NEXT or another library's dlsym "
                          "may be uncounted: ktrace could not write to a library's symbol tables.",
};

void kt_bypass_note(enum kt_bypass cause)
{
    kt_note_lasting("cuda-bypassed", explanations[cause]);
}

void kt_bypass_warn_if_no_report(enum kt_bypass cause)
{
    if (!kt_notes_have_report)
        kt_warn("%s", explanations[cause]);
}
