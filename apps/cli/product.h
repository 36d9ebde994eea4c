/* A product C = op(A) B on its way through the flow, for multiply and for bench. */
#ifndef SLUICE_CLI_PRODUCT_H
#define SLUICE_CLI_PRODUCT_H

#include "report.h"
#include "source.h"

struct product {
    struct source a, b;
    sluice_op op; /* SLUICE_AS_IS or SLUICE_TRANSPOSE */
    sluice_data *left, *right, *result;
    struct report report;
};

/* Given sources that fit, choose the type, create the matrices and reserve room for them. */
sluice_status product_create(struct session *session, struct product *product);

/* Load A and B, and time their product. It waits. */
sluice_status product_compute(struct session *session, const struct product *product,
                              struct measurement *measurement);

/*
 * Put |C v - op(A) (B v)| / (|op(A)| |B| |v|), for a random v and in the infinity norm, in the
 * report as the backward error. It waits, and fails with STATUS_OVERFLOW if C is not finite.
 */
sluice_status product_check(struct session *session, struct product *product);

/* Free a product, even a half-built one, and pass `status` on. */
sluice_status product_destroy(struct session *session, struct product *product,
                              sluice_status status);

#endif
