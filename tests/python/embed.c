/* embed LIBPYTHON PYTHON ARGUMENT...: runs that Python from its shared library. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    void *library = count > 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    int (*python)(int, char **) = library ? dlsym(library, "Py_BytesMain") : NULL;

    if (!python) {
        fputs("usage: embed LIBPYTHON PYTHON ARGUMENT...\n", stderr);
        return 2;
    }
    return python(count - 2, arguments + 2);
}
