/* Tasks on patches, and how their operands travel: what products and triangular solves share. */
#ifndef SLUICE_LINALG_PATCHES_H
#define SLUICE_LINALG_PATCHES_H

#include "linalg/blocking.h"
#include "linalg/operand.h"

struct patch_call {
    double _Complex alpha, beta;
    char uplo, diag;
    bool is_at_first; /* it runs at its first patch, and not at its output */
    bool is_urgent;
};

/* These two also take an output that is transposed. */
void submit_gemm(struct patch_call call, struct patch A, struct patch B, struct patch C);
void submit_trsm(struct patch_call call, struct patch T, struct patch B);
void submit_hemm(struct patch_call call, struct patch A, struct patch B, struct patch C);
/* `kernel` is tile_herk or tile_syrk. */
void submit_rank_update(const sluice_kernel *kernel, struct patch_call call, struct patch A,
                        struct patch C);

/* Send the tile that holds these rows and columns of X to the owners of `readers`. */
void share_piece(const struct operand *X, struct piece rows, struct piece cols,
                 sluice_range readers);
void retire_pieces(const struct operand *X, struct piece rows, struct piece cols);

/* Whether it is cheaper to send B's tiles to A's, and back, than A's to B's, in a product A B. */
bool is_narrow(const struct operand *A, const struct operand *B);

/* What C = A B holds in memory, if its tasks run at C's tiles. */
struct working_set working_set_of(const struct operand *A, const struct operand *B,
                                  const struct operand *C);

#endif
