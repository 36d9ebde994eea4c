/* The check of a solution against the original system. */
#ifndef SLUICE_CLI_RESIDUAL_H
#define SLUICE_CLI_RESIDUAL_H

#include "session.h"
#include "source.h"

struct residual {
    /* |B - A X| / (|A| |X| + |B|) in the infinity norm; NaN if a norm overflows. */
    double backward_error;
    double norm;   /* |B - A X| in the Frobenius norm */
    double a_norm; /* |A| in the infinity norm, or 0 if B is empty */
};

/*
 * Give every rank the residual, in double precision and with the same bits for any number of
 * threads and ranks. X has the `tile_rows` that B had. Collective, and it waits. It fails with
 * STATUS_OVERFLOW if X is not finite.
 */
sluice_status residual_of(struct session *session, const struct source *a, const struct source *b,
                          sluice_data *x, struct residual *out);

#endif
