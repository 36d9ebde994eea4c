/* What the files of the part "gemm" share. */
#ifndef SLUICE_PROBE_GEMM_H
#define SLUICE_PROBE_GEMM_H

#include "probe/workbench.h"

enum precision { IN_DOUBLE, IN_SINGLE, PRECISIONS };

/* The points of one precision, with their trials. */
struct curves {
    int count;
    struct point points[MOST_BENCH_POINTS];
    int64_t wrong_order;
};

/* gemm_curves.c */

/* Time the kinds from `first` to `last` that the precision has, in its share of `seconds`. */
sluice_status curves_time(struct workbench *bench, enum precision precision, int first, int last,
                          double seconds, struct curves *out);
/* `gpu` counts as in a subject, so 0 stands for the cores. */
void curves_record(struct probe *probe, const struct curves *curves, enum precision precision,
                   int gpu);

/* gemm_gpus.c. Every rank of the node calls it. */
sluice_status gemm_on_gpus(struct probe *probe, const struct curves cores[PRECISIONS],
                           double seconds);

/* offload.c: record when the GPU pays. */
void offload_record(struct probe *probe, const struct curves *cores, const struct curves *resident,
                    const struct curves *copying, enum precision precision, int gpu);

#endif
