/* Reports are mailed and posted, so where it is in doubt this hides too much. */
#include "output/command_line.h"

#include "base/base.h"
#include "report/units.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define HIDDEN "***"
#define CUT "..."
#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME DIGITS LOWER UPPER "-_"

enum { MOST_BYTES = 1024, LEAST_PREFIXED_BYTES = 12, LEAST_RANDOM_BYTES = 20 };

/* Endings of a word in a name, so "apikey" counts and "max_tokens" does not. */
static const char *const secret_words[] = {
    "key",         "keys",   "token", "password",      "passwd", "passphrase", "pass",
    "pwd",         "secret", "auth",  "authorization", "bearer", "cookie",     "credential",
    "credentials", "creds",  "jwt",   "signature",     "sig",    "secrets",
};

/* How the keys of well-known services start. */
static const char *const secret_prefixes[] = {
    "sk-",  "sk_",  "hf_",  "ghp_", "gho_",        "ghs_",   "ghu_",   "xox",
    "AKIA", "ASIA", "AIza", "eyJ",  "github_pat_", "glpat-", "nvapi-", "wandb_v1_",
};

struct line {
    char text[MOST_BYTES + sizeof CUT];
    size_t bytes;
};

static void add(struct line *line, const char *text, size_t bytes)
{
    for (; bytes && line->bytes < MOST_BYTES; bytes--)
        line->text[line->bytes++] = *text++;
    snprintf(line->text + line->bytes, sizeof CUT, "%s", line->bytes < MOST_BYTES ? "" : CUT);
}

static size_t span(const char *text, size_t bytes, const char *set)
{
    size_t length = strspn(text, set);
    return length < bytes ? length : bytes;
}

static bool names_a_secret(const char *name, size_t bytes)
{
    for (size_t end = 1; end <= bytes; end++) {
        bool is_capital = strchr(UPPER, name[end - 1]);
        if (end < bytes && strchr(is_capital ? LOWER UPPER : LOWER, name[end]))
            continue;
        for (size_t i = 0; i < KT_LENGTH(secret_words); i++) {
            size_t length = strlen(secret_words[i]);
            if (length <= end &&
                strncasecmp_l(name + end - length, secret_words[i], length, kt_c_locale()) == 0)
                return true;
        }
    }
    return false;
}

static bool looks_like_a_secret(const char *name, size_t bytes)
{
    for (size_t i = 0; bytes >= LEAST_PREFIXED_BYTES && i < KT_LENGTH(secret_prefixes); i++)
        if (strncmp(name, secret_prefixes[i], strlen(secret_prefixes[i])) == 0)
            return true;
    /* People break a long name with dashes, or write it in letters alone. */
    for (size_t at = 0, run; at < bytes; at += run + 1) {
        run = span(name + at, bytes - at, DIGITS LOWER UPPER);
        if (run >= LEAST_RANDOM_BYTES && span(name + at, run, LOWER UPPER) < run &&
            span(name + at, run, DIGITS) < run)
            return true;
    }
    return false;
}

/* The bytes of the "user:password" in a URL, at the text that follows its "://"; or 0. */
static size_t login_bytes(const char *text)
{
    const char *at = memrchr(text, '@', strcspn(text, " "));
    bool is_login = at && strcspn(text, ":@") < strcspn(text, "/");
    return is_login ? (size_t)(at - text) : 0;
}

/* An argument may be a setting, a URL, JSON or a whole script, so all that follows a secret's name
 * in it is hidden. True when it ends with such a name, and the value is the next argument. */
static bool add_argument(struct line *line, const char *text)
{
    for (const char *start = text; *text;) {
        size_t bytes = strspn(text, NAME), gap = strspn(text + bytes, "=: \t\"'(");
        if (!bytes) {
            bytes = strncmp(text, "://", 3) == 0 ? 3 : 1;
            size_t login = bytes == 3 ? login_bytes(text + bytes) : 0;
            add(line, text, bytes);
            add(line, HIDDEN, login ? strlen(HIDDEN) : 0);
            text += bytes + login;
        } else if (looks_like_a_secret(text, bytes) && !(*text == '-' && text[1] == '-')) {
            bool is_folder = *start == '/' && text[bytes] == '/';
            add(line, HIDDEN, strlen(HIDDEN));
            text += is_folder ? bytes : strlen(text);
        } else if ((gap || !text[bytes]) && names_a_secret(text, bytes)) {
            add(line, text, bytes + gap);
            add(line, HIDDEN, text[bytes + gap] ? strlen(HIDDEN) : 0);
            return !text[bytes + gap];
        } else {
            add(line, text, bytes);
            text += bytes;
        }
    }
    return false;
}

static void add_arguments(struct line *line, const char *text, const char *end)
{
    bool is_secret = false;

    for (; text < end; text += strlen(text) + 1) {
        size_t quotes = !*text || strpbrk(text, " \t\n");
        bool is_flag = strncmp(text, "--", 2) == 0;
        add(line, " ", 1);
        if (is_secret && !is_flag) {
            add(line, HIDDEN, strlen(HIDDEN));
            is_secret = false;
            continue;
        }
        add(line, "'", quotes);
        is_secret = add_argument(line, text) && !strchr(text, '/');
        add(line, "'", quotes);
    }
}

char *kt_command_line(void)
{
    static char words[16 * MOST_BYTES];
    static struct line line;
    KT_KEEP_ERRNO;

    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    ssize_t bytes = read(file, words, sizeof words - 1);
    close(file);
    /* A program that sets its title pads it with zeros. */
    while (bytes > 0 && !words[bytes - 1])
        bytes--;
    if (bytes <= 0)
        return NULL;
    words[bytes] = '\0';

    const char *slash = memrchr(words, '/', strcspn(words, " "));
    /* An argument that was cut short may no longer look like a secret, so it is left out. */
    const char *end =
        bytes < (ssize_t)sizeof words - 1 ? words + bytes : memrchr(words, 0, (size_t)bytes);
    line.bytes = 0;
    add_argument(&line, slash ? slash + 1 : words);
    if (end)
        add_arguments(&line, words + strlen(words) + 1, end);
    if (end != words + bytes)
        add(&line, " " CUT, strlen(" " CUT));
    return line.bytes ? line.text : NULL;
}
