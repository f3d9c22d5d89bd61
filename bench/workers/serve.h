/* A worker is a program that repeats one step when scripts/bench tells it to, so that many can be
 * alive and warm while only one runs. serve.py is the same for Python.
 *
 * It connects to the Unix socket that BENCH_SOCKET names. Each line that it receives is a script
 * of words with tabs between them, which it runs without a pause:
 *
 *   25         runs 25 steps, and answers "WALL_SECONDS THREAD_CPU_SECONDS LAST_RESULT"
 *   name       calls that function of the process, such as ktrace_disable
 *   name=text  calls it with a string
 *
 * "done" ends the answer. */
#pragma once

/* Returns when the other end closes. Any failure exits. */
void serve(double (*step)(void));
