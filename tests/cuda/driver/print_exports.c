/* Prints the linker's version script for a driver of the given version. */
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *symbols;
    long version;
} exports[] = {
#define FUNCTION(name, revision, version, parameters) {#name #revision, version},
#define STREAMED(name, revision, version, suffix, parameters) \
    {#name #revision "; " #name #revision #suffix, version},
#include "api/functions.inc"
};

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    puts("{ global:\n    fake_cuda_announce;");
    for (size_t i = 0; i < sizeof exports / sizeof *exports; i++)
        if (exports[i].version <= strtol(arguments[1], NULL, 10))
            printf("    %s;\n", exports[i].symbols);
    puts("local: *; };");
    return 0;
}
