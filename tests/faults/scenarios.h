/*
 * Small programs with known answers. They allocate nothing themselves and, as the API allows, look
 * for failures only where a call waits. Each returns WRONG if it succeeds with another answer.
 */
#ifndef SLUICE_TESTS_FAULTS_SCENARIOS_H
#define SLUICE_TESTS_FAULTS_SCENARIOS_H

#include "base/status.h"

#include <sluice/sluice.h>

enum { MOST_RANKS = 4 };

struct scenario {
    const char *name;
    sluice_status (*run)(sluice_flow *flow, const struct scenario *self);
    sluice_method method;
    unsigned flags;
    int64_t rows, cols;
    const char *file; /* that it saves or reads */
    enum { ALGEBRA, FILES, TASKS, TASKS_ON_SIMULATED_GPUS } topic;
};

/* The last has no name. */
extern const struct scenario scenarios[];
const struct scenario *scenario_named(const char *name);

/* Run it. After a fault that has passed and has lost nothing, the same flow must then do it. */
sluice_status scenario_run(sluice_flow *flow, const struct scenario *scenario);

struct outcome {
    bool exists;
    sluice_status status;
    char message[MESSAGE_CAPACITY];
};

void outcome_keep(struct outcome *outcome, sluice_status status);
/* WRONG unless the ranks that are in touch agree; else the failure of one that has one. */
sluice_status outcomes_compare(const struct outcome outcomes[], int ranks);

/* A group's setup and teardown: work in a new folder, with a table as standard input. */
int folder_enter(void **state);
int folder_leave(void **state);
/* Between trials: an output must be as it was or whole, and only trace.json may be left too. */
sluice_status folder_review(const struct scenario *scenario, sluice_status outcome);

#endif
