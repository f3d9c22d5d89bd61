/* The build runs this: write-manual bash|zsh|fish|ktrace|COMMAND */
#include "manual.h"

#include <string.h>

static bool write_file(const char *name)
{
    static const struct {
        const char *name;
        void (*write)(void);
    } shells[] = {{"bash", kt_write_bash_completion},
                  {"zsh", kt_write_zsh_completion},
                  {"fish", kt_write_fish_completion}};

    for (size_t i = 0; i < KT_LENGTH(shells); i++) {
        if (strcmp(name, shells[i].name) == 0) {
            shells[i].write();
            return true;
        }
    }
    const struct kt_command *const *command = kt_commands;
    while (*command && strcmp(name, (*command)->name) != 0)
        command++;
    if (!*command && strcmp(name, "ktrace") != 0)
        return false;
    kt_write_man_page(*command);
    return true;
}

int main(int argc, char **argv)
{
    return argc == 2 && write_file(argv[1]) && fflush(stdout) == 0 ? KT_EXIT_OK : KT_EXIT_USAGE;
}
