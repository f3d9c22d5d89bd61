/* The first screen as JSON, for the page's overview. */
#pragma once

#include "report/json/emit.h"

/* Writes the member "overview". False when there is no memory. */
bool kt_emit_first_screen(struct kt_emitter *json, const struct kt_profile *profile);
