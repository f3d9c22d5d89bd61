/* Usage: player SCRIPT. Reads the script, and holds the actions that are not Vulkan's. */
#include "../before_fork.h"
#include "fake_layer.h"
#include "ktrace.h"
#include "player.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 64 };
static char *words[MAX_WORDS + 1];
static size_t next_word;

const char **player_call(void)
{
    static _Thread_local const char *call = "";
    return &call;
}

VkResult checked(VkResult result, const char *name)
{
    if (errno == FAKE_ERRNO) {
        fprintf(stderr, "vk%s leaked errno\n", name);
        exit(3);
    }
    if (result < 0) {
        printf("error vk%s %d\n", name, result);
        if (!getenv("PLAYER_EXPECTS_ERRORS"))
            exit(4);
    }
    return result;
}

bool has_more(void)
{
    return words[next_word];
}

const char *take_word(void)
{
    return has_more() ? words[next_word++] : NULL;
}

uint32_t take_number(uint32_t limit)
{
    const char *word = take_word();
    unsigned long number = word ? strtoul(word, NULL, 10) : limit;
    if (number >= limit) {
        fprintf(stderr, "%s: expected a number below %u\n", words[0], limit);
        exit(2);
    }
    return (uint32_t)number;
}

bool has_word(const char *word)
{
    for (char **at = words + 1; *at; at++)
        if (strcmp(*at, word) == 0)
            return true;
    return false;
}

/* The child ends at once. The parent waits for it. */
void play_fork(void)
{
    int status;
    let_sanitizer_settle();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    waitpid(child, &status, 0);
    printf("child %d\n", status);
}

void play_exit(void)
{
    if (has_word("abruptly"))
        _exit(0);
    exit(0);
}

/* sleep MILLISECONDS */
void play_sleep(void)
{
    usleep(take_number(10000) * 1000);
}

/* ktrace FUNCTION [NAME] */
void play_ktrace(void)
{
    if (has_word("enable"))
        ktrace_enable();
    if (has_word("disable"))
        ktrace_disable();
    if (has_word("reset"))
        ktrace_reset();
    if (has_word("push"))
        ktrace_push(words[2]);
    if (has_word("pop"))
        ktrace_pop();
    if (has_word("work"))
        ktrace_declare_work(&(struct ktrace_work){.flops = 1000});
}

static void play(char *line)
{
#define ROW(name) {#name, play_##name},
    static const struct {
        const char *name;
        void (*play)(void);
    } actions[] = {ACTIONS(ROW)};
    size_t count = 0;

    for (char *word = strtok(line, " "); word && count < MAX_WORDS; word = strtok(NULL, " "))
        words[count++] = word;
    words[count] = NULL;
    next_word = 1;
    for (size_t i = 0; count && i < sizeof actions / sizeof actions[0]; i++) {
        if (strcmp(words[0], actions[i].name) == 0) {
            actions[i].play();
            return;
        }
    }
    if (count) {
        fprintf(stderr, "no action is called %s\n", words[0]);
        exit(2);
    }
}

int main(int argc, char **argv)
{
    static char *script;
    size_t capacity = 0;
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;

    /* All at once, since a forked child's exit would move the file's position. */
    if (!file || getdelim(&script, &capacity, '\0', file) < 0) {
        fputs("usage: player SCRIPT\n", stderr);
        return 2;
    }
    fclose(file);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (char *rest = script, *line; (line = strsep(&rest, "\n;"));)
        play(line);
    return 0;
}
