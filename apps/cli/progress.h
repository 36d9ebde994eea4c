/* A progress bar on standard error, and the clock. */
#ifndef SLUICE_CLI_PROGRESS_H
#define SLUICE_CLI_PROGRESS_H

#include <stdbool.h>

/* All zeros shows nothing. */
struct progress {
    const char *label;
    double cost;       /* of the phase's tasks on this rank */
    double first_time; /* of the phase's first update; 0 before it */
    double first_cost; /* all that the rank had finished by then */
    bool is_drawn;
};

/* Seconds since some moment in the past. */
double clock_seconds(void);

/* Whether standard error is a terminal that can redraw a line. */
bool progress_can_show(void);

void progress_begin(struct progress *progress, const char *label, double cost);

/* A sluice_watcher, whose context is a struct progress. */
void progress_update(void *context, double finished_cost);

/* Draw the label and `text`, for a phase whose cost is not known. */
void progress_show_text(struct progress *progress, const char *text);

void progress_erase(struct progress *progress);

#endif
