#include "base/message.h"
#include "cli/files.h"
#include "cli/live/screen.h"
#include "cli/live/terminal.h"
#include "cli/subcommands.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHORTEST_DELAY_NS (50 * KT_MILLISECOND)

static const struct kt_flag *flags(void)
{
    /* The choices are in the order of enum kt_order. */
    static const struct kt_flag table[] = {
        {"sort", "now|total|calls|mean", "the order of the rows", "now", .letter = 's'},
        {"top", "N", "show at most N kernels; 0 is as many as fit", "0", .letter = 'n'},
        {"delay", "TIME", "how often to look for newer reports", "1s", .letter = 'd'},
        {"once", NULL, "print one table and exit, as when the output is not a terminal"},
        {0},
    };
    return table;
}

static void obey(struct kt_screen *screen, int key)
{
    size_t step = key == KT_KEY_UP || key == KT_KEY_DOWN ? 1 : kt_screen_page(screen);

    if (key == KT_KEY_DOWN || key == KT_KEY_PAGE_DOWN)
        screen->first_row += step;
    if (key == KT_KEY_UP || key == KT_KEY_PAGE_UP)
        screen->first_row -= screen->first_row < step ? screen->first_row : step;
    if (key == 's' || key == 'S')
        screen->order = (screen->order + 1) % KT_ORDER_COUNT;
    if (key == 's' || key == 'S' || key == KT_KEY_HOME)
        screen->first_row = 0;
}

static void watch(struct kt_screen *screen, struct kt_job *job, char *const *words,
                  uint64_t delay_ns)
{
    uint64_t due_ns = 0;

    /* A whole picture in one write does not flicker. */
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    kt_terminal_enter();
    for (int key = KT_KEY_NONE; key != 'q' && key != 'Q' && !ferror(stdout);) {
        if (kt_now_ns() >= due_ns) {
            kt_job_refresh(job, words);
            due_ns = kt_now_ns() + (delay_ns > SHORTEST_DELAY_NS ? delay_ns : SHORTEST_DELAY_NS);
        }
        kt_terminal_size(&screen->rows, &screen->columns);
        kt_screen_draw(screen, job);
        key = kt_terminal_wait(due_ns);
        obey(screen, key);
    }
    kt_terminal_leave();
}

/* The live view waits for reports that do not exist yet. A single table cannot. */
static bool check_reports(const struct kt_screen *screen, const struct kt_job *job,
                          const struct kt_arguments *arguments)
{
    struct kt_paths paths = {0};
    bool exist = screen->is_live || !arguments->operand_count || kt_inputs_of(arguments, &paths);

    kt_paths_free(&paths);
    if (!exist)
        return false;
    if (job->refused)
        kt_warn("%s: %s", job->refused, job->error->message);
    else if (!screen->is_live && !job->processes)
        kt_warn("no JSON report in %s", screen->place);
    return !job->refused && (screen->is_live || job->processes);
}

static int run(const struct kt_arguments *arguments)
{
    static char *const here[] = {".", NULL};
    char *const *words = arguments->operand_count ? arguments->operands : here;
    const char *terminal = getenv("TERM");
    struct kt_screen screen = {
        .rows = 24,
        .columns = 120,
        .is_live = isatty(STDOUT_FILENO) && !kt_has_flag(arguments, "once") &&
                   !(terminal && strcmp(terminal, "dumb") == 0),
        .colour = kt_stdout_has_colour(),
        .place = arguments->operand_count ? words[0] : "this folder",
    };
    struct kt_job job = {0};
    uint64_t delay_ns = 0;
    int order = 0;

    if (!kt_choice_of(arguments, "sort", &order) || !kt_count_of(arguments, "top", &screen.top) ||
        !kt_duration_of(arguments, "delay", &delay_ns))
        return KT_EXIT_USAGE;
    screen.order = order;
    kt_job_refresh(&job, words);

    bool can_show = check_reports(&screen, &job, arguments);
    if (can_show && screen.is_live) {
        watch(&screen, &job, words, delay_ns);
    } else if (can_show) {
        kt_terminal_size(&screen.rows, &screen.columns);
        screen.rows = SIZE_MAX;
        kt_screen_draw(&screen, &job);
    }
    kt_job_free(&job);
    return can_show ? KT_EXIT_OK : KT_EXIT_USAGE;
}

const struct kt_command kt_top_command = {
    .name = "top",
    .summary = "watch a running job's kernels",
    .usage = "[OPTIONS] [REPORT.json | FOLDER]...",
    .about = "Shows the JSON reports that a job rewrites every KTRACE_INTERVAL, added up over its "
             "processes. In a folder, by default this one, it follows the processes that are "
             "running, or else shows the newest report.\n"
             "Now, Calls/s and Mean cover the time between the last two reports; Total and Calls "
             "cover the whole run. s changes the order, the arrow and page keys scroll, and q "
             "quits.",
    .statuses = "The exit status is 0, or 2 for a usage or input error.",
    .examples = "ktrace run --interval 1s -- python3 train.py &\n"
                "ktrace top",
    .operands = KT_WORD_FILE,
    .flags = flags,
    .run = run,
};
