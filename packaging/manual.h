/* Writers of what the command tables imply. Each prints one file to standard output. */
#pragma once

#include "cli/help.h"

/* NULL gives ktrace(1). */
void kt_write_man_page(const struct kt_command *command);

void kt_write_bash_completion(void);
void kt_write_zsh_completion(void);
void kt_write_fish_completion(void);
