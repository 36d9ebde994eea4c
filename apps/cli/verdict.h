/* What limited a run, judged from how busy its workers were. */
#ifndef SLUICE_CLI_VERDICT_H
#define SLUICE_CLI_VERDICT_H

#include "measurement.h"

struct verdict {
    const char *word; /* for programs; it must never change */
    const char *line; /* for people, with a remedy */
};

/* `busy` holds the parts of the time, from 0 to 1. */
struct verdict verdict_for(const double busy[WORKER_COUNT], int ranks);

#endif
