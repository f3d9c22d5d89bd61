/* Writes the report before a signal that the program does not handle ends it. The program cannot
 * see ktrace's handlers through sigaction or signal. */
#pragma once

/* For the first call. A handler installed at start-up would take away Python's KeyboardInterrupt.
 */
void kt_signals_install(void);

/* Ends the process by the fatal signal that has arrived. */
void kt_signals_die(void);

/* If a fatal signal has arrived, waits for its report and dies of it, so that no other ending gets
 * ahead. Async-signal-safe. */
void kt_signals_die_if_due(void);

void kt_signals_forked(void);
