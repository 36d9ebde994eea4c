/* The parts of `sluice plan`. */
#ifndef SLUICE_CLI_PLAN_H
#define SLUICE_CLI_PLAN_H

#include "command.h"
#include "report.h"
#include "usage.h"

#include <sluice/plan.h>

struct prediction {
    struct report report;
    struct usage usage;
    int threads, gpus; /* of the first rank */
    int ranks_per_node;
    char machine[256], assumed[1024];
    int64_t fewest_nodes;
    bool is_fewest_a_bound; /* they are too many to try, and more may be needed */
};

static inline int64_t nodes_of(const struct prediction *prediction)
{
    return (prediction->usage.ranks - 1) / prediction->ranks_per_node + 1;
}

/* A method of 0 stands for GEMM. */
sluice_status predict(const sluice_plan_spec *spec, const struct request *request,
                      struct progress *progress, struct prediction *out);

/* Fill in the fewest nodes in whose host memory the data of a prediction fits. */
void find_fewest_nodes(sluice_plan_spec spec, const struct request *request,
                       struct prediction *prediction);

#endif
