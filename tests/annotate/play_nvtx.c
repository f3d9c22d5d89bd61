/* Commands: "nvtx-push FORM NAME [DOMAIN]", "nvtx-start FORM NAME [DOMAIN]", "nvtx-pop [DOMAIN]"
 * and "nvtx-end N [DOMAIN]", which ends the Nth range that was started. */
#include "base/base.h"
#include "nvtx_client.h"
#include "play.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDE_LENGTH = 1024 };

static uint64_t started[128];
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
    return &event;
}

static int push(char **words)
{
    void *domain = domain_of(words[2]);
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
    else
        return false;
    return true;
}
