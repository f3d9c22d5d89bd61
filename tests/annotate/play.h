/* A program that makes the calls that a script lists, one on each line, with tabs between the
 * words. "-" stands for NULL, and a line that starts with "@N" runs on thread N. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Each is false when the command is not one of its own. `words` ends with NULLs. */
bool play_nvtx(char **words);
bool play_cuda(char **words);
bool play_vulkan(char **words);
void close_vulkan(void);

long number(const char *word);

#define IS(command) (strcmp(words[0], command) == 0)
