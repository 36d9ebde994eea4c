/* Finding the node's GPUs, sharing them out among its ranks, and opening this rank's. */
#ifndef SLUICE_DEVICE_GPUS_H
#define SLUICE_DEVICE_GPUS_H

#include "base/facts.h"
#include "device/device.h"

/* The GPUs that one rank sees. Plain bytes, so that the ranks of a node can exchange them. */
struct gpu_survey {
    int count;
    unsigned char uuids[MAX_GPUS][16];
};

/* With no usable GPU the count is 0, and a fact on the topic "gpu" says why. */
void gpus_survey(struct facts *facts, struct gpu_survey *out);

struct gpu_request {
    const struct gpu_survey *surveys; /* of every rank on this node */
    int node_ranks, node_rank;
    int limit;      /* the most GPUs to open, or SETTING_AUTO */
    int64_t budget; /* bytes for all of this rank's GPUs together, or SETTING_AUTO */
    /* Returns once every rank on this node has called it; or NULL. */
    void (*meet)(void *context);
    void *context;
    int seats; /* the most processes of the node that may open one GPU; 0 for any number */
};

/*
 * Returns how many it opened. One that cannot be opened is left out, with a warning.
 * Every rank on the node calls it, even one that wants no GPU.
 */
int gpus_open(const struct gpu_request *request, struct facts *facts, struct device *out[MAX_GPUS]);

#endif
