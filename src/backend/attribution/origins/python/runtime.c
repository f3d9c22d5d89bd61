#include "backend/attribution/origins/python/runtime.h"

#include "core/model/notes.h"
#include "core/model/options.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* tests/python checks each against the interpreter that it describes. */
/* clang-format off */
static const struct kt_python_layout layouts[] = {
    {9, false, {24}, {24, 32, 104, 360},
     {40, 72, 104, 112, 120}, {48, 72, 2}, 24},
    {10, false, {24}, {24, 32, 96, 352},
     {40, 72, 104, 112, 120}, {48, 72, 2}, 24},
    {11, false, {56, true, 8}, {48, 32, 56, 72, 69},
     {72, 96, 112, 128, 136, 184}, {48, 72, 2}, 24},
    {12, false, {56, true, 0}, {8, 0, 56, 72, 70},
     {68, 96, 112, 128, 136, 192, 92}, {40, 56, 2}, 24},
    {13, false, {72}, {8, 0, 56, 72, 70},
     {68, 96, 112, 128, 136, 200, 92}, {40, 56, 2}, 24},
    {13, true, {72}, {8, 0, 56, 72, 70},
     {84, 112, 128, 144, 152, 216, 108}, {56, 72, 2}, 40},
    {14, false, {72}, {8, 0, 56, 80, 74},
     {68, 96, 112, 128, 136, 208, 92}, {40, 56, 2}, 32},
    {14, true, {72}, {8, 0, 56, 80, 78, 72},
     {84, 112, 128, 144, 152, 232, 108, 224}, {56, 72, 8}, 48},
};
/* clang-format on */

enum { UNREAD, READING, ABSENT, FOUND };
static atomic_int state;
static struct kt_python python;

static void *find(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    /* The program must not find ktrace's error there. */
    if (!address)
        dlerror();
    return address;
}

/* The version reads "3.13.1 experimental free-threading build (main, ...". Layouts still change
 * in alphas and betas. */
static const struct kt_python_layout *layout_of(const char *version)
{
    char *rest;
    if (strncmp(version, "3.", 2) != 0)
        return NULL;
    unsigned long minor = strtoul(version + 2, &rest, 10);
    rest += strspn(rest, ".0123456789");
    if (*rest == 'a' || *rest == 'b')
        return NULL;

    bool is_free_threaded = strstr(rest, "free-threading");
    for (size_t i = 0; i < KT_LENGTH(layouts); i++)
        if (layouts[i].minor == minor && layouts[i].is_free_threaded == is_free_threaded)
            return &layouts[i];
    return NULL;
}

/* It has not in a build that traces references. */
static bool has_usual_header(void)
{
    return *(const uintptr_t *)(python.code_type + python.header - sizeof(uintptr_t)) ==
           (uintptr_t)find("PyType_Type");
}

static bool look_for_python(void)
{
    const char *(*version)(void);
    if (!kt_settings()->python || !(*(void **)&version = find("Py_GetVersion")))
        return false;

    python.layout = layout_of(version());
    python.header = python.layout && python.layout->is_free_threaded ? 32 : 16;
    python.code_type = (uintptr_t)find("PyCode_Type");
    python.string_type = (uintptr_t)find("PyUnicode_Type");
    python.cell_type = (uintptr_t)find("PyCell_Type");
    *(void **)&python.this_thread = find("PyGILState_GetThisThreadState");
    *(void **)&python.is_finalizing =
        find(python.layout && python.layout->minor < 13 ? "_Py_IsFinalizing" : "Py_IsFinalizing");
    if (python.layout && python.code_type && python.this_thread && python.is_finalizing &&
        has_usual_header())
        return true;
    kt_note_lasting("python-unknown",
                    "ktrace does not know this build of Python, so nothing has a line, a module or "
                    "an operator. It knows the releases of CPython 3.9 to 3.14.");
    return false;
}

const struct kt_python *kt_python(void)
{
    /* A thread that comes meanwhile does without: it may hold the dynamic linker's lock. */
    if (state == UNREAD && atomic_compare_exchange_strong(&state, &(int){UNREAD}, READING))
        state = look_for_python() ? FOUND : ABSENT;
    return state == FOUND ? &python : NULL;
}
