#include "cli/live/terminal.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

/* To and from the alternate screen, with no cursor and no wrapping of long lines. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static struct termios saved_modes;
static sigset_t saved_mask;
static int keyboard = -1, signals = -1;

void kt_terminal_enter(void)
{
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    sigset_t mask;

    sigemptyset(&mask);
    for (size_t i = 0; i < KT_LENGTH(watched); i++)
        sigaddset(&mask, watched[i]);
    signals = signalfd(-1, &mask, SFD_CLOEXEC);
    sigprocmask(SIG_BLOCK, signals >= 0 ? &mask : NULL, &saved_mask);

    if (tcgetattr(STDIN_FILENO, &saved_modes) == 0) {
        struct termios modes = saved_modes;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        keyboard = STDIN_FILENO;
        tcsetattr(keyboard, TCSANOW, &modes);
    }
    fputs(ENTER, stdout);
}

void kt_terminal_leave(void)
{
    fputs(LEAVE, stdout);
    fflush(stdout);
    if (keyboard >= 0)
        tcsetattr(keyboard, TCSANOW, &saved_modes);
    close(signals);
    sigprocmask(SIG_SETMASK, &saved_mask, NULL);
}

void kt_terminal_size(size_t *rows, size_t *columns)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) {
        *rows = size.ws_row;
        *columns = size.ws_col;
    }
}

/* The rest of an escape sequence arrives with its start, so there is no need to wait long. */
static int next_byte(void)
{
    unsigned char byte;
    bool is_ready = poll(&(struct pollfd){keyboard, POLLIN}, 1, 20) > 0;
    return is_ready && read(keyboard, &byte, 1) == 1 ? byte : EOF;
}

static int read_key(void)
{
    int byte = next_byte();
    if (byte != '\033')
        return byte == EOF ? 'q' : byte;
    byte = next_byte();
    if (byte != '[' && byte != 'O')
        return KT_KEY_NONE;

    int first = byte = next_byte();
    while (byte != EOF && byte < '@')
        byte = next_byte();
    switch (first) {
    case 'A':
        return KT_KEY_UP;
    case 'B':
        return KT_KEY_DOWN;
    case '5':
        return KT_KEY_PAGE_UP;
    case '6':
        return KT_KEY_PAGE_DOWN;
    case 'H':
    case '1':
        return KT_KEY_HOME;
    default:
        return KT_KEY_NONE;
    }
}

/* Lets the signal do what it would have done. One that stops the process returns here later. */
static void pass_signal_on(void)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGWINCH)
        return;
    kt_terminal_leave();
    raise((int)info.ssi_signo);
    kt_terminal_enter();
}

int kt_terminal_wait(uint64_t deadline_ns)
{
    struct pollfd events[] = {{signals, POLLIN}, {keyboard, POLLIN}};
    uint64_t now_ns = kt_now_ns(), ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
    struct timespec timeout = {(time_t)(ns / KT_SECOND), (long)(ns % KT_SECOND)};

    if (ppoll(events, KT_LENGTH(events), &timeout, NULL) <= 0)
        return KT_KEY_NONE;
    if (!events[0].revents)
        return read_key();
    pass_signal_on();
    return KT_KEY_NONE;
}
