/* A system A X = B on its way through the flow, for solve and for bench. */
#ifndef SLUICE_CLI_SYSTEM_H
#define SLUICE_CLI_SYSTEM_H

#include "report.h"
#include "source.h"

#include <stdatomic.h>

struct system {
    struct source a, b;
    sluice_data *matrix;   /* A, or its lower triangle for Cholesky */
    sluice_data *right;    /* B */
    sluice_data *solution; /* X; the same matrix as B if A is square */
    sluice_factors *factors;
    sluice_checkpoint *checkpoint; /* or NULL; it is not the system's to close */
    struct report report;
    atomic_llong reading_nanoseconds; /* of load_hermitian() */
};

/* Given the sources, choose the type, create the matrices and reserve room to load them. */
sluice_status system_create(struct session *session, struct system *system, sluice_method method);

/* The elements in the tiles of A that are loaded. */
double system_elements(const struct system *system);

/* The operations that factor A and solve for `right_hand_sides` columns. */
double system_flops(const struct system *system, int64_t right_hand_sides);

/* Once the solve is submitted, read the log-determinant if there is one. */
sluice_status system_take_logdet(struct system *system);

/* Free the factors, and check X against the sources. */
sluice_status system_check(struct session *session, struct system *system);

/* Free all but the sources, so that another method can start. */
void system_clear(struct system *system);

/* Free a system, even a half-built one, and pass `status` on. */
sluice_status system_destroy(struct session *session, struct system *system, sluice_status status);

/* Generate A, and measure its factorization, whose flops the report has. */
sluice_status system_time_factorization(struct session *session, struct system *system,
                                        struct measurement *measurement);

#endif
