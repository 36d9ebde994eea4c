/* A positive definite system A X = B on its way through the flow, for solve and for bench. */
#ifndef SLUICE_CLI_SYSTEM_H
#define SLUICE_CLI_SYSTEM_H

#include "report.h"
#include "source.h"

struct system {
    struct source a, b;
    sluice_data *factor;   /* A's lower triangle, and then L */
    sluice_data *solution; /* B, and then X */
    struct report report;
};

/* Given the sources, choose the type, create the matrices and reserve room to load them. */
sluice_status system_create(struct session *session, struct system *system);

/* The operations that factor A and solve for `right_hand_sides` columns. */
double system_flops(const struct system *system, int64_t right_hand_sides);

/* Once the solve is submitted: read the log-determinant, free the factor, and check X. */
sluice_status system_check(struct session *session, struct system *system);

/* Free a system, even a half-built one, and pass `status` on. */
sluice_status system_destroy(struct session *session, struct system *system, sluice_status status);

#endif
