/* The program and its arguments as one line for a title, with secrets hidden. */
#pragma once

/* As "python3 train.py --batch 8 --token ***"; NULL when it cannot be read. The text is static, so
 * calls must not overlap. */
char *kt_command_line(void);
