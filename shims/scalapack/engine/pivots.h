/*
 * LU's pivots. Sluice gives every rank all of them, counted from the operand's first row. ScaLAPACK
 * counts from the whole matrix's, and stores each with its row, in every process column.
 */
#ifndef SCALAPACK_PIVOTS_H
#define SCALAPACK_PIVOTS_H

#include "engine/route.h"

struct pivots {
    int64_t count;
    int64_t *rows; /* from 1 */
    int32_t *positions;
};

struct pivots pivots_allocate(struct job *job);

void pivots_give(const struct job *job, const struct pivots *pivots);

/* Gather the caller's. Collective. False on all ranks if one is not a row of the operand. */
bool pivots_take(const struct job *job, const struct pivots *pivots);

/* Where the exchanges take each row of a square A. */
struct labels pivots_as_labels(const struct pivots *pivots);

#endif
