/* Operands on one core or one GPU, and the kernels that are timed on them. */
#ifndef SLUICE_PROBE_WORKBENCH_H
#define SLUICE_PROBE_WORKBENCH_H

#include "machine/profile.h"
#include "probe/gpu_site.h"
#include "probe/other_blas.h"
#include "probe/points.h"

/* The kinds of points, after those of `enum timed_kernel`. */
enum {
    PRODUCT = TIMED_KERNELS, /* C = A B, checked; cores share it */
    PRODUCT_WITH_COPIES,     /* upload A and B, multiply, and download C */
    COPIES_ALONE
};

enum { MOST_BENCH_POINTS = 96 };

struct workbench {
    sluice_flow *flow;
    sluice_type type;
    char *memory; /* inputs in its first half, and outputs in its second */
    int64_t bytes;
    const struct gpu_site *gpu;    /* where the memory is; NULL on the host */
    struct workbench *pinned;      /* the host's side of copies */
    const struct other_blas *blas; /* for PRODUCT, or NULL */
    int sharers;                   /* of a PRODUCT */

    /* All zeros at the start, and for a new type. */
    int64_t filled, turn;
    int64_t wrong_order; /* of the first product that failed its check */
    int count;
    struct point points[MOST_BENCH_POINTS];
};

/* Of one call of a kind of kernel, in real numbers. */
double timed_flops(int kind, int64_t order);

/* Add points of this kind, at the usual orders for which there is room. */
void workbench_add_curve(struct workbench *bench, int kind);

sluice_status workbench_time(struct workbench *bench, double seconds);

#endif
