/* A job as ScaLAPACK does it, on all ranks of MPI_COMM_WORLD. */
#ifndef BENCH_SCALAPACK_H
#define BENCH_SCALAPACK_H

#include "support/job.h"
#include "support/meter.h"

struct scalapack_run {
    const struct job *job;
    int block, grid_rows, grid_cols;
    sluice_part part;
    void *routine;              /* NULL for the one that the program links */
    int repeats;                /* if not 0, the first call only warms up for so many more */
    struct memory_meter *meter; /* may be NULL */
};

const char *scalapack_name(enum routine_id routine);

/* Run, check each result, and return this rank's rate in GFlop/s. */
double scalapack_rate(const struct scalapack_run *run);

#endif
