/* Measuring a computation, and printing results for people or as JSON. */
#ifndef SLUICE_CLI_REPORT_H
#define SLUICE_CLI_REPORT_H

#include "session.h"

#include <jansson.h>
#include <sluice/data.h>
#include <stdio.h>

enum link { LINK_TO_GPU, LINK_FROM_GPU, LINK_NETWORK, LINK_COUNT };

struct measurement {
    double seconds;
    int64_t bytes[LINK_COUNT];
};

/* Both wait for the flow. After the second, `measurement` covers what lay between them. */
sluice_status measurement_start(sluice_flow *flow, struct measurement *measurement);
sluice_status measurement_stop(sluice_flow *flow, struct measurement *measurement);

struct report {
    sluice_type type;
    int64_t order, right_hand_sides, tile;
    struct measurement measurement;
    double flops, logdet, backward_error;
};

/* Print the results of a Cholesky solve. Collective. A NULL `stream` prints only warnings. */
sluice_status report_print(struct session *session, const struct report *report, FILE *stream);

/* Print `object` with the flow's "ranks", "threads" and "gpus" added, and free it. */
sluice_status report_json(const struct session *session, json_t *object, FILE *stream);

/* One line: the flow's ranks, threads and GPUs. */
void report_workers(const struct session *session, FILE *stream);

struct size_text {
    char text[32];
};

/* Such as "1.5 GiB". */
struct size_text size_text(double bytes);

#endif
