/* Commands: "nvtx-push FORM NAME [DOMAIN]", "nvtx-start FORM NAME [DOMAIN]", "nvtx-pop [DOMAIN]"
 * and "nvtx-end N [DOMAIN]", which ends the Nth range that was started. The last two have the forms
 * "nvtx-pop-payload" and "nvtx-end-payload" too. */
#include "base/base.h"
#include "nvtx_client.h"
#include "play.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDE_LENGTH = 1024 };

static uint64_t started[16384];
static size_t started_count;

static const wchar_t *widen(const char *text)
{
    static _Thread_local wchar_t wide[WIDE_LENGTH + 1];
    static locale_t utf8;
    KT_KEEP_ERRNO;

    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    mbstowcs(wide, text, WIDE_LENGTH);
    uselocale(before);
    return wide;
}

/* Both forms must give the same domain, so they take turns. */
static void *domain_of(const char *name)
{
    static bool wide;
    wide = !wide;
    if (!name)
        return NULL;
    return wide ? NVTX(void *, DomainCreateW, DOMAINS, DOMAIN_CREATE_W, widen(name))
                : NVTX(void *, DomainCreateA, DOMAINS, DOMAIN_CREATE_A, name);
}

/* The forms "payload-...": the name is the message, stored in one way for each. */
static void *payload_of(char **words, void *domain)
{
    enum { CHAR = 1, INT16 = 13, DOUBLE = 20, NESTED = 1 << 24, OWN_ID };
    static struct kt_nvtx_payload payload;
    static struct sample {
        char letter;
        double real;
        int16_t sizes[5];
        union {
            const void *pointer;
            char bytes[8];
        } message;
    } data;
    struct kt_nvtx_field fields[] = {{0, CHAR},
                                     {0, DOUBLE},
                                     {KT_NVTX_FIELD_FIXED_ARRAY, INT16, .length = 5},
                                     {KT_NVTX_FIELD_MESSAGE, KT_NVTX_TYPE_STRING}};
    struct kt_nvtx_field *message = &fields[3];
    /* With room for the fields that ktrace does not read. */
    struct kt_nvtx_schema schema[2] = {
        {KT_NVTX_HAS_NAME | KT_NVTX_HAS_TYPE | KT_NVTX_HAS_FIELDS | KT_NVTX_HAS_FIELD_COUNT,
         "schema", KT_NVTX_SCHEMA_STATIC, 0, fields, KT_LENGTH(fields), .id = OWN_ID}};

    data.message.pointer = words[1];
    payload = (struct kt_nvtx_payload){0, sizeof data, &data};
    if (IS("payload-registered")) {
        message->type = KT_NVTX_TYPE_REGISTERED;
        data.message.pointer =
            NVTX(void *, DomainRegisterStringA, DOMAINS, REGISTER_A, domain, words[1]);
    } else if (IS("payload-in-place")) {
        message->length = sizeof data.message.bytes;
        memset(data.message.bytes, 0, message->length);
        memcpy(data.message.bytes, words[1], strnlen(words[1], message->length));
        fields[2].length = 8;
    } else if (IS("payload-packed")) {
        schema->given |= KT_NVTX_HAS_PACKING;
        schema->packing = 1;
        memcpy((char *)&data + 1 + sizeof data.real + sizeof data.sizes, (void *)&words[1],
               sizeof words[1]);
        data.message.pointer = NULL;
    } else if (IS("payload-offset") || IS("payload-unknown-offset")) {
        fields[1].type = NESTED;
        message->offset = IS("payload-offset") ? offsetof(struct sample, message) : 0;
    }
    schema->given |= IS("payload-own-id") ? KT_NVTX_HAS_ID : 0;
    message->flags = IS("payload-no-message") ? 0 : message->flags;
    payload.bytes -= IS("payload-short");
    payload.schema =
        NVTX(uint64_t, PayloadSchemaRegister, PAYLOADS, REGISTER_SCHEMA, domain, (void *)schema);
    if (IS("payload-own-id"))
        payload.schema = OWN_ID;
    if (IS("payload-string"))
        payload = (struct kt_nvtx_payload){KT_NVTX_TYPE_STRING, SIZE_MAX, words[1]};
    return IS("payload-none") ? NULL : &payload;
}

static bool has_payload(char **words)
{
    return strncmp(words[0], "payload-", strlen("payload-")) == 0;
}

static void *event_of(char **words, void *domain)
{
    static _Thread_local struct kt_nvtx_attributes event;
    const char *name = words[1];

    event = (struct kt_nvtx_attributes){3, sizeof event, .message_type = KT_NVTX_REGISTERED};
    if (IS("registered"))
        event.message = NVTX(void *, DomainRegisterStringA, DOMAINS, REGISTER_A, domain, name);
    else if (IS("registered-wide"))
        event.message =
            NVTX(void *, DomainRegisterStringW, DOMAINS, REGISTER_W, domain, widen(name));
    else
        event.message_type = IS("ex") ? KT_NVTX_ASCII : IS("ex-wide") ? KT_NVTX_WIDE : 0;
    if (event.message_type != KT_NVTX_REGISTERED)
        event.message = IS("ex-wide") ? (const void *)widen(name) : name;
    if (IS("ex-payload")) {
        event.payload_type = KT_NVTX_HAS_PAYLOADS;
        event.payload_count = 1;
        event.payload = (uintptr_t)payload_of(words, domain);
    }
    return &event;
}

static int push(char **words)
{
    void *domain = domain_of(words[2]);
    if (has_payload(words))
        return NVTX(int, RangePushPayload, PAYLOADS, PAYLOAD_PUSH, domain,
                    payload_of(words, domain), (size_t)1);
    if (domain)
        return NVTX(int, DomainRangePushEx, DOMAINS, DOMAIN_PUSH, domain, event_of(words, domain));
    if (IS("a"))
        return NVTX(int, RangePushA, CORE, PUSH_A, words[1]);
    if (IS("w"))
        return NVTX(int, RangePushW, CORE, PUSH_W, widen(words[1]));
    return NVTX(int, RangePushEx, CORE, PUSH_EX, event_of(words, NULL));
}

static uint64_t start(char **words)
{
    void *domain = domain_of(words[2]);
    if (has_payload(words))
        return NVTX(uint64_t, RangeStartPayload, PAYLOADS, PAYLOAD_START, domain,
                    payload_of(words, domain), (size_t)1);
    if (domain)
        return NVTX(uint64_t, DomainRangeStartEx, DOMAINS, DOMAIN_START, domain,
                    event_of(words, domain));
    if (IS("a"))
        return NVTX(uint64_t, RangeStartA, CORE, START_A, words[1]);
    if (IS("w"))
        return NVTX(uint64_t, RangeStartW, CORE, START_W, widen(words[1]));
    return NVTX(uint64_t, RangeStartEx, CORE, START_EX, event_of(words, NULL));
}

static int pop(void *domain)
{
    return domain ? NVTX(int, DomainRangePop, DOMAINS, DOMAIN_POP, domain)
                  : NVTX(int, RangePop, CORE, POP, );
}

static void end(uint64_t id, void *domain)
{
    if (domain)
        NVTX(void, DomainRangeEnd, DOMAINS, DOMAIN_END, domain, id);
    else
        NVTX(void, RangeEnd, CORE, END, id);
}

bool play_nvtx(char **words)
{
    if (IS("nvtx-push"))
        printf("%d\n", push(words + 1));
    else if (IS("nvtx-pop"))
        printf("%d\n", pop(domain_of(words[1])));
    else if (IS("nvtx-start"))
        printf("%d\n", (started[started_count++] = start(words + 1)) != 0);
    else if (IS("nvtx-end"))
        end(started[number(words[1])], domain_of(words[2]));
    else if (IS("nvtx-pop-payload"))
        printf("%d\n", NVTX(int, RangePopPayload, PAYLOADS, PAYLOAD_POP, domain_of(words[1]), NULL,
                            (size_t)0));
    else if (IS("nvtx-end-payload"))
        NVTX(void, RangeEndPayload, PAYLOADS, PAYLOAD_END, domain_of(words[2]),
             started[number(words[1])], NULL, (size_t)0);
    else
        return false;
    return true;
}
