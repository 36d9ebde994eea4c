/* A job as a call of the BLAS or LAPACK does it. */
#ifndef BENCH_LAPACK_JOB_H
#define BENCH_LAPACK_JOB_H

#include "support/job.h"
#include "support/libraries.h"
#include "support/meter.h"

struct lapack_run {
    const struct job *job;
    sluice_part part;
    struct memory_meter *meter;    /* may be NULL */
    const struct library *library; /* NULL for the one that is linked */
};

const char *lapack_name(enum routine_id routine);

/* Run once, check the result, and return the rate in GFlop/s. */
double lapack_rate(const struct lapack_run *run);

#endif
