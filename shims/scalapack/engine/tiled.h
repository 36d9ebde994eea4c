/*
 * A caller's operand as a Sluice matrix, in large tiles on the same grid.
 *
 * An output is rearranged inside the caller's array, and back. A process's tiles may then need more
 * rows or columns than its blocks had, and those that do not fit go to an overflow. An input may be
 * read-only or shared, so it is copied instead, a panel at a time.
 */
#ifndef SCALAPACK_TILED_H
#define SCALAPACK_TILED_H

#include "engine/exchange.h"

struct tiled {
    const struct job *job;
    const struct operand *given;
    struct route rows, cols;
    struct exchange exchange;
    struct store store;
    sluice_data *matrix;
};

struct shape {
    int64_t rows, cols;
};

struct tiled tiled_allocate_output(struct job *job, const struct operand *given, struct shape tile);

/* Rearrange all of the operand, and register its `part`. Keep `X` where it is until it leaves. */
void tiled_enter(struct tiled *X, sluice_part part, struct labels rows, struct labels cols);

/* After a wait, put the operand back. Other labels than on entering permute it. */
void tiled_leave(struct tiled *X, struct labels rows, struct labels cols);

/* Room for any panel of the input that has at most this shape, its shift included. */
struct tiled tiled_allocate_panel(struct job *job, const struct operand *given, struct shape panel,
                                  struct shape tile);

/* The caller's indices from `start` to before `end`, and what they become. */
struct selection {
    int64_t start, end;
    struct labels labels;
};

/* Copy a panel in, and register it. Drop it before the next. */
void tiled_load(struct tiled *X, struct selection rows, struct selection cols);

/* Wait for the tasks on the panel, and end its matrix. */
void tiled_drop(struct tiled *X);

/* ScaLAPACK takes a Hermitian matrix's diagonal to be real, whatever it holds. Before any task. */
void tiled_make_diagonal_real(const struct tiled *X);

/* The first column, from 1, with a zero on the diagonal, or 0. Collective; after a wait. */
int tiled_first_zero_on_diagonal(const struct tiled *X);

#endif
