/* Norms of the columns and rows of one tile. They are NaN where it holds one. */
#ifndef SLUICE_KERNELS_CPU_MEASURE_H
#define SLUICE_KERNELS_CPU_MEASURE_H

#include "kernels/engine.h"

/* What is made of the moduli in a line, which is a column or a row. */
enum measure { MEASURE_LARGEST, MEASURE_SUM, MEASURE_LENGTH };

struct measure_op {
    enum measure measure;
    bool by_rows;      /* only for sums over all of the region */
    bool is_hermitian; /* the region also stands for its mirror image */
    sluice_part part;  /* of a square region on the diagonal; else SLUICE_FULL */
    struct region region;
};

/*
 * (A, m): the doubles m = the measures of the region's lines, and then zeros. The mirror image of a
 * region off the diagonal goes to a third tile; only its sums are kept apart by line.
 */
extern const sluice_kernel tile_measure;

/* (m, more): m = the measures of the lines that are made of both. */
const sluice_kernel *measure_merger(enum measure measure);

#endif
