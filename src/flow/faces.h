/*
 * The faces that a task reads. Each is packed by a rank that has the tile, sent if that is not the
 * task's rank, and freed after the task. Other ranks only check it.
 */
#ifndef SLUICE_FLOW_FACES_H
#define SLUICE_FLOW_FACES_H

#include "flow/route.h"

struct face {
    struct datum datum;
    struct datum *tile;
    sluice_layout *layout;
    const sluice_kernel *reader;
    struct backing nothing; /* of an empty face, which thus takes no memory */
    struct copy *slots[];
};

/* Whether the layout is a face of the access's tile; if not, this thread's message says why. */
bool face_check(const struct access *access);

/*
 * Before the task, and after route_inputs(): give the accesses that have a layout their `face`,
 * on rank `site` and on the ranks that pack for it. `plan->place` is where the task runs there.
 */
void faces_bring(sluice_flow *flow, const struct task_plan *plan, struct access accesses[],
                 int site);
/* After it. */
void faces_free(sluice_flow *flow, const struct access accesses[], int count);

#endif
