/* Prints the C source of the exported functions. Each wraps the fake's own function of that name,
 * so that one place sees every caller and every result. */
#include <stdio.h>
#include <string.h>

static void print_entry(const char *symbol, const char *parameters)
{
    int count = 0;
    printf("CUresult inner_%s%s;\nCUresult %s(", symbol, parameters, symbol);
    for (const char *type = parameters + 1; *type && strcmp(type, "void)") != 0; count++) {
        int length = (int)strcspn(type, ",)");
        printf("%s%.*s a%d", count ? "," : "", length, type, count);
        type += length + 1;
    }
    printf("%s)\n{\n    thread.caller = __builtin_return_address(0);\n", count ? "" : "void");
    printf("    CUresult result = inner_%s(", symbol);
    for (int i = 0; i < count; i++)
        printf("%sa%d", i ? ", " : "", i);
    printf(");\n    return result ? log_error(__func__, result) : result;\n}\n\n");
}

int main(void)
{
    puts("#define EXPORTED_NAMES\n#include \"driver/fake.h\"\n");
#define FUNCTION(name, revision, version, parameters) print_entry(#name #revision, #parameters);
#define STREAMED(name, revision, version, suffix, parameters) \
    print_entry(#name #revision, #parameters);                \
    print_entry(#name #revision #suffix, #parameters);
#include "api/functions.inc"
    return 0;
}
