/* Says why launches may have reached the driver without passing ktrace. Any thread. */
#pragma once

enum kt_bypass { KT_BYPASS_NONE, KT_BYPASS_DEEPBIND, KT_BYPASS_NEIGHBOUR, KT_BYPASS_REFUSED };

void kt_bypass_note(enum kt_bypass cause);

/* For the end of the process: with no launch counted, there is no report to carry the note. */
void kt_bypass_warn_if_no_report(enum kt_bypass cause);
