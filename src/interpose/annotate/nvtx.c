/* NVTX ranges as scopes. NVTX loads the tool that NVTX_INJECTION64_PATH names at its first call. */
#include "backend/attribution/ranges.h"
#include "base/hash.h"
#include "base/map.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"
#include "interpose/annotate/nvtx_abi.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <wchar.h>

#define VARIABLE "NVTX_INJECTION64_PATH"

/* With room for a character past the limit, so that core sees that a name is too long. */
struct text {
    char bytes[KT_MAX_SCOPE_NAME_BYTES + 5];
};

/* To UTF-8. wcstombs() would depend on the program's locale. */
static const char *narrow(struct text *text, const wchar_t *wide)
{
    char *end = text->bytes;
    for (; wide && *wide && end <= text->bytes + KT_MAX_SCOPE_NAME_BYTES; wide++) {
        uint32_t code = (uint32_t)*wide <= 0x10ffff ? (uint32_t)*wide : 0xfffd;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
        while (more--)
            *end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *end = '\0';
    return text->bytes;
}

/* A registered string's handle is the string itself. */
static const char *message_of(struct text *text, const struct kt_nvtx_attributes *event)
{
    if (event && event->message_type == KT_NVTX_WIDE)
        return narrow(text, event->message);
    if (event &&
        (event->message_type == KT_NVTX_ASCII || event->message_type == KT_NVTX_REGISTERED))
        return event->message;
    return NULL;
}

static const void *register_a(const void *domain, const char *string)
{
    static struct kt_map strings;
    static atomic_size_t count;
    KT_KEEP_ERRNO;
    (void)domain;

    if (!string)
        return NULL;
    uint64_t hash = kt_hash_text(string, 0);
    char *copy = kt_map_get(&strings, hash);
    if (copy)
        return copy;
    if (count++ >= KT_MAX_SCOPES) {
        kt_note_lasting("scope-limit",
                        "Scopes and tags past the first 131,072 share the scope <other>.");
        return "<other>";
    }
    copy = strndup(string, KT_MAX_SCOPE_NAME_BYTES + 1);
    if (copy && kt_map_put(&strings, hash, copy))
        return copy;
    free(copy);
    kt_note_no_memory();
    return "<other>";
}

static const void *register_w(const void *domain, const wchar_t *string)
{
    return register_a(domain, narrow(&(struct text){0}, string));
}

/* A domain's handle is a hash of its name. The default domain's is NULL, as KT_DOMAIN_NVTX is. */
static const void *create_domain_a(const char *name)
{
    return (const void *)(uintptr_t)(kt_hash_text(name ? name : "", 0) | KT_FIRST_LIBRARY_DOMAIN);
}

static const void *create_domain_w(const wchar_t *name)
{
    return create_domain_a(narrow(&(struct text){0}, name));
}

static int push(const void *domain, const char *name)
{
    KT_KEEP_ERRNO;
    kt_range_push((uintptr_t)domain, name);
    return KT_NVTX_NO_TRACKING;
}

static int domain_push(const void *domain, const struct kt_nvtx_attributes *event)
{
    struct text text;
    return push(domain, message_of(&text, event));
}

static int push_ex(const struct kt_nvtx_attributes *event)
{
    return domain_push(NULL, event);
}

static int push_a(const char *name)
{
    return push(NULL, name);
}

static int push_w(const wchar_t *name)
{
    return push(NULL, narrow(&(struct text){0}, name));
}

static int domain_pop(const void *domain)
{
    KT_KEEP_ERRNO;
    kt_range_pop((uintptr_t)domain);
    return KT_NVTX_NO_TRACKING;
}

static int pop(void)
{
    return domain_pop(NULL);
}

static uint64_t start(const void *domain, const char *name)
{
    KT_KEEP_ERRNO;
    return kt_range_start((uintptr_t)domain, name);
}

static uint64_t domain_start(const void *domain, const struct kt_nvtx_attributes *event)
{
    struct text text;
    return start(domain, message_of(&text, event));
}

static uint64_t start_ex(const struct kt_nvtx_attributes *event)
{
    return domain_start(NULL, event);
}

static uint64_t start_a(const char *name)
{
    return start(NULL, name);
}

static uint64_t start_w(const wchar_t *name)
{
    return start(NULL, narrow(&(struct text){0}, name));
}

static void end(uint64_t id)
{
    KT_KEEP_ERRNO;
    kt_range_end(id);
}

static void domain_end(const void *domain, uint64_t id)
{
    (void)domain;
    end(id);
}

static const struct hook {
    int module;
    unsigned slot;
    kt_nvtx_function function;
} hooks[] = {
    {KT_NVTX_CORE, KT_NVTX_START_EX, (kt_nvtx_function)start_ex},
    {KT_NVTX_CORE, KT_NVTX_START_A, (kt_nvtx_function)start_a},
    {KT_NVTX_CORE, KT_NVTX_START_W, (kt_nvtx_function)start_w},
    {KT_NVTX_CORE, KT_NVTX_END, (kt_nvtx_function)end},
    {KT_NVTX_CORE, KT_NVTX_PUSH_EX, (kt_nvtx_function)push_ex},
    {KT_NVTX_CORE, KT_NVTX_PUSH_A, (kt_nvtx_function)push_a},
    {KT_NVTX_CORE, KT_NVTX_PUSH_W, (kt_nvtx_function)push_w},
    {KT_NVTX_CORE, KT_NVTX_POP, (kt_nvtx_function)pop},
    {KT_NVTX_DOMAINS, KT_NVTX_DOMAIN_START, (kt_nvtx_function)domain_start},
    {KT_NVTX_DOMAINS, KT_NVTX_DOMAIN_END, (kt_nvtx_function)domain_end},
    {KT_NVTX_DOMAINS, KT_NVTX_DOMAIN_PUSH, (kt_nvtx_function)domain_push},
    {KT_NVTX_DOMAINS, KT_NVTX_DOMAIN_POP, (kt_nvtx_function)domain_pop},
    {KT_NVTX_DOMAINS, KT_NVTX_REGISTER_A, (kt_nvtx_function)register_a},
    {KT_NVTX_DOMAINS, KT_NVTX_REGISTER_W, (kt_nvtx_function)register_w},
    {KT_NVTX_DOMAINS, KT_NVTX_DOMAIN_CREATE_A, (kt_nvtx_function)create_domain_a},
    {KT_NVTX_DOMAINS, KT_NVTX_DOMAIN_CREATE_W, (kt_nvtx_function)create_domain_w},
};

/* False in a child that inherited the variable alone: NVTX loads its tool outside the program's
 * global scope. */
static bool is_preloaded(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    if (program && dlsym(program, "ktrace_api_version"))
        return true;
    dlerror();
    return false;
}

KT_EXPORT int InitializeInjectionNvtx2(kt_nvtx_get_exports get_exports)
{
    KT_KEEP_ERRNO;
    const struct kt_nvtx_callbacks *callbacks = get_exports(KT_NVTX_CALLBACKS);
    if (!callbacks || !is_preloaded())
        return 0;

    for (const struct hook *hook = hooks; hook < hooks + KT_LENGTH(hooks); hook++) {
        kt_nvtx_function **table = NULL;
        unsigned slots = 0;
        if (callbacks->get_table(hook->module, &table, &slots) && hook->slot < slots &&
            table[hook->slot])
            *table[hook->slot] = hook->function;
    }
    return 1;
}

__attribute__((constructor)) static void offer_to_nvtx(void)
{
    KT_KEEP_ERRNO;
    const char *holder = getenv(VARIABLE);
    Dl_info self;

    if (!dladdr(hooks, &self) || (holder && strcmp(holder, self.dli_fname) == 0))
        return;
    /* A parent's copy of ktrace is no other tool. */
    if (!holder || !holder[0] || strcmp(basename(holder), basename(self.dli_fname)) == 0)
        setenv(VARIABLE, self.dli_fname, 1);
    else
        kt_note_lasting("nvtx-taken", "Another tool holds " VARIABLE ", so NVTX ranges are not "
                                      "scopes in this report.");
}
