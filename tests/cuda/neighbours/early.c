/* Runs a plugin's scenario from its constructor, before dlopen has returned. */
#include <stdlib.h>

int main(int count, char **arguments);

__attribute__((constructor)) static void run_early(void)
{
    char *route = getenv("EARLY_ROUTE");
    if (route)
        main(4, (char *[]){"early", route, "steady", "30"});
}
