/* The check of a solution against the original system. */
#ifndef SLUICE_CLI_RESIDUAL_H
#define SLUICE_CLI_RESIDUAL_H

#include "session.h"
#include "source.h"

/*
 * Give every rank |B - A X| / (|A| |X| + |B|) in the infinity norm, in double precision and with
 * the same bits for any number of threads and ranks. It is NaN if a norm overflows. Collective,
 * and it waits. It fails with STATUS_OVERFLOW if X is not finite.
 */
sluice_status backward_error(struct session *session, const struct source *a,
                             const struct source *b, sluice_data *x, double *error);

#endif
