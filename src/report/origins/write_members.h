/* Writes origins into a JSON report. Where nothing has an owner, these write nothing. */
#pragma once

#include "report/json/emit.h"

/* The members "origins" and "python_stacks". */
void kt_write_origins(struct kt_emitter *json, const struct kt_profile *profile);

/* A row's member "origins". */
void kt_write_row_origins(struct kt_emitter *json, const struct kt_kernel_row *row);
