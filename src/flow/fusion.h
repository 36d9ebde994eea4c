/*
 * The packs and unpacks that are ready on one GPU. A launch costs more than a small pack, so they
 * gather for as long as more keep coming, and then go in one launch.
 */
#ifndef SLUICE_FLOW_FUSION_H
#define SLUICE_FLOW_FUSION_H

#include "flow/op.h"

struct fusion {
    struct op *ops; /* linked by `next` */
    int count;
    int64_t bytes, enough_bytes;
    double last_arrival;
    bool is_quiet;             /* none has come for a while */
    struct device_pack *packs; /* room for the pieces of a launch */
};

/* Returns false if there is no memory. */
bool fusion_init(struct fusion *fusion, int64_t enough_bytes);
void fusion_destroy(struct fusion *fusion);

void fusion_add(struct fusion *fusion, struct op *op, double now);
/*
 * Call it before polling the GPU. Returns whether the fusion has just turned quiet: it is then due,
 * unless that poll brings more.
 */
bool fusion_note_time(struct fusion *fusion, double now);
bool fusion_is_due(const struct fusion *fusion, bool more_may_come);

/* Take all operations out, as a list. */
struct op *fusion_take(struct fusion *fusion);
/* Queue such a list on a lane. */
sluice_status fusion_issue(struct fusion *fusion, const struct op *ops, struct device *device,
                           int lane);

#endif
