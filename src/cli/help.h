/* The list of subcommands, and what ktrace says about itself. */
#pragma once

#include "cli/subcommands.h"

#include <stdio.h>

/* Ends with NULL. */
extern const struct kt_command *const kt_commands[];
/* --help, which every command takes besides the flags in its table. */
extern const struct kt_flag kt_help_flag;
extern const char kt_summary[], kt_about[];

void kt_print_help(const struct kt_command *command);
void kt_print_overview(FILE *out);
