#pragma once

/* Calls the function on a thread with the least stack that one can have, 16 KiB on x86-64, of which
 * the program has already used STACK_TAKEN bytes, if that variable is set. Waits for it. */
void on_small_stack(void (*run)(void));
