#include "cli/terminal.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { STOP_SIGNALS = 3, PATIENCE_MS = 500, FIRST_UPDATE_MS = 1000, UPDATE_MS = 100 };

static const int stop_signals[STOP_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction displaced[STOP_SIGNALS];

static hu_context *_Atomic running;
static volatile sig_atomic_t received;
static _Atomic int64_t received_at;
static int64_t next_update;
static bool line_is_drawn;

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int draw_progress(void *user, const char *stage, double done)
{
    (void)user;
    if (milliseconds_now() >= next_update) {
        next_update = milliseconds_now() + UPDATE_MS;
        line_is_drawn = true;
        fprintf(stderr, "\r%s %.0f%%\033[K", stage, 100 * done);
    }
    return 0;
}

/* The library gets to take back what it wrote. Whoever asks again ends the program at once, but one
 * request may come as two signals: `timeout` sends one to the process and one to its group. */
static void request_stop(int number)
{
    if (!received) {
        received_at = milliseconds_now();
        received = number;
        hu_context_cancel(running);
    } else if (milliseconds_now() - received_at >= PATIENCE_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void terminal_attach(hu_context *context)
{
    running = context;
    received = 0;
    /* Without SA_RESTART, so that a wait on a pipe ends. */
    const struct sigaction stop = {.sa_handler = request_stop};
    for (int i = 0; i < STOP_SIGNALS; i++)
        if (sigaction(stop_signals[i], NULL, &displaced[i]) == 0 &&
            displaced[i].sa_handler != SIG_IGN)
            sigaction(stop_signals[i], &stop, NULL);
    /* These become errors of the write that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    next_update = milliseconds_now() + FIRST_UPDATE_MS;
    if (isatty(STDERR_FILENO))
        hu_context_set_progress(context, draw_progress, NULL);
}

void terminal_detach(void)
{
    for (int i = 0; i < STOP_SIGNALS; i++)
        sigaction(stop_signals[i], &displaced[i], NULL);
    if (line_is_drawn)
        fputs("\r\033[K", stderr);
    if (received)
        raise(received);
}
