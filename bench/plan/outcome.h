/* Runs `sluice plan` or `sluice bench`, and reads its figures. */
#ifndef BENCH_PLAN_OUTCOME_H
#define BENCH_PLAN_OUTCOME_H

#include "support/program.h"

struct outcome {
    double seconds, gflops, network_bytes, file_bytes, host_bytes;
    double backward_error; /* NaN in a plan */
    double cpu_seconds;    /* of the command, which other programs do not lengthen */
    int tile;
    char limit[16];
};

/* The words of `format` are parted by single spaces. A failure ends the program. */
struct outcome outcome_of(const char *launcher, const char *profile, const char *format, ...)
    SLUICE_PRINTF(3, 4);

#endif
