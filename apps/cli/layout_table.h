/* What `bench pack` and `bench halo` share: a row of figures for each application layout. */
#ifndef SLUICE_CLI_LAYOUT_TABLE_H
#define SLUICE_CLI_LAYOUT_TABLE_H

#include "command.h"

#include "workloads/trial.h"

enum { MOST_FIGURES = 8 };

struct layout_table {
    const char *keys[MOST_FIGURES]; /* those of the GPU come last */
    int host_keys;
    bool exchanges; /* on the host too */
    /* Fill in the host's figures, or with a packer the GPU's. Those that it leaves do not apply. */
    sluice_status (*measure)(const struct workload *workload, sluice_packer *packer, int64_t repeat,
                             double figures[]);
};

/* Take NAME, which `request` already holds if it was given, and --repeat. */
sluice_status layout_table_prepare(bool exchanges, const struct arguments *arguments,
                                   struct request *request);

/* Measure and print the rows. `gpu` is CUDA's number for the one to use, or -1. */
sluice_status layout_table_run(const struct layout_table *table, const struct session *session,
                               const struct request *request, int gpu);

/* The seconds of one step of each trial: the best of `repeat` runs, in which they take turns. */
sluice_status time_trials(struct trial trials[], int count, int64_t repeat, double seconds[]);

#endif
