/* NVTX ranges as scopes. NVTX loads the tool that NVTX_INJECTION64_PATH names at its first call. */
#include "backend/attribution/nvtx_names.h"
#include "backend/attribution/nvtx_payloads.h"
#include "backend/attribution/ranges.h"
#include "base/hash.h"
#include "interpose/annotate/nvtx_abi.h"
#include "interpose/process/libc.h"

#include <dlfcn.h>
#include <stdlib.h>

/* A registered string's handle is the string itself. */
static const char *message_of(struct kt_nvtx_text *text, const void *domain,
                              const struct kt_nvtx_attributes *event)
{
    if (event && event->message_type == KT_NVTX_WIDE)
        return kt_nvtx_narrow(text, event->message);
    if (event &&
        (event->message_type == KT_NVTX_ASCII || event->message_type == KT_NVTX_REGISTERED))
        return event->message;
    if (event && event->payload_type == KT_NVTX_HAS_PAYLOADS)
        return kt_nvtx_payload_name(text, (uintptr_t)domain,
                                    (const void *)(uintptr_t)event->payload, event->payload_count);
    return NULL;
}

static const void *register_a(const void *domain, const char *string)
{
    KT_KEEP_ERRNO;
    (void)domain;
    return string ? kt_nvtx_register(string) : NULL;
}

static const void *register_w(const void *domain, const wchar_t *string)
{
    return register_a(domain, kt_nvtx_narrow(&(struct kt_nvtx_text){0}, string));
}

/* A domain's handle is a hash of its name. The default domain's is NULL, as KT_DOMAIN_NVTX is. */
static const void *create_domain_a(const char *name)
{
    return (const void *)(uintptr_t)(kt_hash_text(name ? name : "", 0) | KT_FIRST_LIBRARY_DOMAIN);
}

static const void *create_domain_w(const wchar_t *name)
{
    return create_domain_a(kt_nvtx_narrow(&(struct kt_nvtx_text){0}, name));
}

static int push(const void *domain, const char *name)
{
    KT_KEEP_ERRNO;
    kt_range_push((uintptr_t)domain, name);
    return KT_NVTX_NO_TRACKING;
}

static int domain_push(const void *domain, const struct kt_nvtx_attributes *event)
{
    struct kt_nvtx_text text;
    return push(domain, message_of(&text, domain, event));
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
    return push(NULL, kt_nvtx_narrow(&(struct kt_nvtx_text){0}, name));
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
    struct kt_nvtx_text text;
    return start(domain, message_of(&text, domain, event));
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
    return start(NULL, kt_nvtx_narrow(&(struct kt_nvtx_text){0}, name));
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

static uint64_t register_schema(const void *domain, const struct kt_nvtx_schema *schema)
{
    KT_KEEP_ERRNO;
    return schema ? kt_nvtx_schema_register((uintptr_t)domain, schema) : 0;
}

static int payload_push(const void *domain, const struct kt_nvtx_payload *payloads, size_t count)
{
    struct kt_nvtx_text text;
    return push(domain, kt_nvtx_payload_name(&text, (uintptr_t)domain, payloads, count));
}

static int payload_pop(const void *domain, const struct kt_nvtx_payload *payloads, size_t count)
{
    (void)payloads;
    (void)count;
    return domain_pop(domain);
}

static uint64_t payload_start(const void *domain, const struct kt_nvtx_payload *payloads,
                              size_t count)
{
    struct kt_nvtx_text text;
    return start(domain, kt_nvtx_payload_name(&text, (uintptr_t)domain, payloads, count));
}

static void payload_end(const void *domain, uint64_t id, const struct kt_nvtx_payload *payloads,
                        size_t count)
{
    (void)payloads;
    (void)count;
    domain_end(domain, id);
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

KT_EXPORT int InitializeInjectionNvtxExtension(struct kt_nvtx_extension *extension)
{
    KT_KEEP_ERRNO;
    if (!is_preloaded())
        return 0;
    /* Declining would turn nvtxDomainIsEnabled off, and with it the ranges that it guards. */
    if (extension->module != KT_NVTX_PAYLOADS ||
        extension->version < KT_NVTX_FIRST_PAYLOAD_VERSION ||
        extension->version >> 8 != KT_NVTX_PAYLOAD_VERSION >> 8 || !extension->segment_count ||
        extension->segments->slots <= KT_NVTX_PAYLOAD_END)
        return 1;

    intptr_t *table = extension->segments->table;
    table[KT_NVTX_PAYLOAD_PUSH] = (intptr_t)payload_push;
    table[KT_NVTX_PAYLOAD_POP] = (intptr_t)payload_pop;
    table[KT_NVTX_PAYLOAD_START] = (intptr_t)payload_start;
    table[KT_NVTX_PAYLOAD_END] = (intptr_t)payload_end;
    /* Another version may lay schemas out in another way. */
    if (extension->version == KT_NVTX_PAYLOAD_VERSION)
        table[KT_NVTX_REGISTER_SCHEMA] = (intptr_t)register_schema;
    return 1;
}

__attribute__((constructor)) static void offer_to_nvtx(void)
{
    KT_KEEP_ERRNO;
    const char *holder = kt_libc()->getenv(KT_NVTX_VARIABLE);
    Dl_info self;

    if (!dladdr(hooks, &self) || (holder && strcmp(holder, self.dli_fname) == 0))
        return;
    /* A parent's copy of ktrace is no other tool. */
    if (!holder || !holder[0] || strcmp(basename(holder), basename(self.dli_fname)) == 0)
        kt_set_variable(KT_NVTX_VARIABLE, self.dli_fname);
    else
        kt_nvtx_note_taken();
}
