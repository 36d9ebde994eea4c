/* Reading a call's arguments, and checking them at least as strictly as the real routine does. */
#ifndef SCALAPACK_REQUEST_H
#define SCALAPACK_REQUEST_H

#include "call.h"
#include "front/blacs.h"

/* The product of these is the work, up to a small factor. */
struct extents {
    int m, n, k;
};

struct request {
    struct call call;
    const struct blacs *blacs;
    int context;
    struct extents extents;
    bool is_refused; /* by this rank: the call is invalid, or of a kind that is forwarded */
    uint32_t digest; /* of the arguments that must be the same on all ranks */
};

/* A matrix as ScaLAPACK's four arguments give it. */
struct matrix_arguments {
    void *array;
    const int *row, *col, *descriptor;
};

/*
 * Find this rank's place in the descriptor's grid. If it returns false, there is no grid to ask,
 * and the call is forwarded at once.
 */
bool request_find_grid(struct request *request, const int descriptor[]);

void request_require(struct request *request, bool condition);

/* The place of the letter, in either case, among `choices`. */
int request_letter(struct request *request, const char *letter, const char *choices);
sluice_op request_op(struct request *request, const char *letter);
sluice_part request_part(struct request *request, const char *letter);

/* The operand that is `rows` x `cols` after `op`. It is all zeros if the request is refused. */
struct operand request_operand(struct request *request, struct matrix_arguments matrix,
                               sluice_op op, int rows, int cols);

/* Cholesky and LU want A to start at a square block, and B's rows, if any, to lie with A's. */
void request_require_aligned(struct request *request);

/* The output is rearranged in place, so it must share no element with an input. */
void request_require_apart(struct request *request, const struct operand *output,
                           const struct operand *input);

/* The least `lwork` of p?geqrf. */
int64_t request_qr_workspace(const struct request *request);

#endif
