/* Each is defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct kt_command kt_run_command, kt_report_command, kt_diff_command, kt_merge_command,
    kt_top_command, kt_doctor_command;
