/* The results of a Cholesky solve, for people or as JSON. */
#ifndef SLUICE_CLI_REPORT_H
#define SLUICE_CLI_REPORT_H

#include "measurement.h"
#include "session.h"

#include <sluice/data.h>
#include <stdio.h>

struct report {
    sluice_type type;
    int64_t order, right_hand_sides, tile;
    struct measurement measurement;
    double flops, logdet, backward_error;
};

/* Collective. A NULL `stream` prints only warnings. */
sluice_status report_print(struct session *session, const struct report *report, FILE *stream);

#endif
