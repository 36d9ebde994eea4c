#include "progress.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* A phase that ends sooner needs no bar, and says too little about its rate. */
static const double quiet_seconds = 0.25;

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool progress_can_show(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void progress_begin(struct progress *progress, const char *label, double cost)
{
    progress_erase(progress);
    *progress = (struct progress){.label = label, .cost = cost};
}

void progress_erase(struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void describe_time_left(double seconds, char *text, size_t capacity)
{
    const long whole = lround(ceil(fmin(seconds, 1e9)));
    if (whole < 60)
        snprintf(text, capacity, "%ld s left", whole);
    else if (whole < 3600)
        snprintf(text, capacity, "%ld min %02ld s left", whole / 60, whole % 60);
    else
        snprintf(text, capacity, "%ld h %02ld min left", whole / 3600, whole / 60 % 60);
}

void progress_show_text(struct progress *progress, const char *text)
{
    char line[160];
    snprintf(line, sizeof line, "%-10s %s", progress->label, text);
    /* A line that wraps could not be redrawn. */
    fprintf(stderr, "\r%.*s\033[K", terminal_columns() - 1, line);
    progress->is_drawn = true;
}

static void draw(struct progress *progress, double fraction, double elapsed)
{
    static const char bar[] = "##############################";
    const int width = (int)strlen(bar);
    char left[32] = "";
    if (fraction > 0)
        describe_time_left(elapsed * (1 - fraction) / fraction, left, sizeof left);

    char text[128];
    snprintf(text, sizeof text, "[%-*.*s] %2.0f%%  %s", width, (int)(fraction * width), bar,
             floor(100 * fraction), left);
    progress_show_text(progress, text);
}

void progress_update(void *context, double finished_cost)
{
    struct progress *progress = context;
    const double now = clock_seconds();
    if (progress->first_time == 0) {
        progress->first_time = now;
        progress->first_cost = finished_cost;
    }
    const double elapsed = now - progress->first_time;
    if (progress->cost <= 0 || elapsed < quiet_seconds)
        return;
    /* This rank's share of the cost is only an estimate, so the bar never claims the end. */
    const double fraction = fmin((finished_cost - progress->first_cost) / progress->cost, 0.99);
    draw(progress, fraction, elapsed);
}
