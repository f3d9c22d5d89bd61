/* Remembers what was slow to work out, in a table of fixed size that forgets the oldest. Any
 * thread; takes no lock. Keys are well mixed hashes, and values are below 2^20. */
#pragma once

#include "base/base.h"

/* 0 when the key is not there. */
uint32_t kt_memo_get(uint64_t key);
void kt_memo_put(uint64_t key, uint32_t value);
