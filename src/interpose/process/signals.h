/* Writes the report before a signal that the program does not handle ends it. The program cannot
 * see ktrace's handlers through sigaction or signal. */
#pragma once

/* At the first call. One installed at start-up would take away Python's KeyboardInterrupt. */
void kt_signals_install(void);

/* Ends the process if such a signal has arrived, so that no other ending gets ahead of it.
 * Async-signal-safe. */
void kt_signals_die_if_due(void);

void kt_signals_forked(void);
