/* Writes the JSON member "failure", or nothing when there was none. */
#pragma once

#include "report/json/emit.h"

void kt_write_failure(struct kt_emitter *json, const struct kt_failure *failure);
