/* The results of `sluice transport`, for people or as JSON. */
#ifndef SLUICE_CLI_TRANSPORT_REPORT_H
#define SLUICE_CLI_TRANSPORT_REPORT_H

#include "measurement.h"
#include "session.h"

#include <solver.h>

/* As --coupling names them, and then NULL. */
extern const char *const coupling_names[];

struct transport_report {
    const struct problem *problem;
    enum coupling coupling;
    struct solver_shape shape;
    struct outcome outcome;
    struct measurement measurement;
    const sluice_checkpoint *checkpoint; /* or NULL */
};

/* Collective. */
sluice_status transport_report_print(struct session *session,
                                     const struct transport_report *report);

#endif
