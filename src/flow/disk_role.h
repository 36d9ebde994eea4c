/*
 * The threads that move tiles to the scratch file and back, oldest move first. They sleep in the
 * system's calls, which works on every file system and costs the cores no polling.
 */
#ifndef SLUICE_FLOW_DISK_ROLE_H
#define SLUICE_FLOW_DISK_ROLE_H

#include "base/heap.h"
#include "flow/meter.h"
#include "flow/op.h"

/* With transfers of a tile each, so many keep a flash disk or a file server busy. */
enum { DISK_THREADS = 4 };

struct disk_thread {
    sluice_flow *flow;
    struct thread thread;
    struct parker parker;
    bool is_idle;
};

/* All zeros until the first spill. */
struct disk_role {
    struct spinlock lock;
    struct heap ready;
    int running;
    _Atomic uint64_t steps;
    struct meter meter;
    char *loss; /* why a transfer failed; empty while none has */
    int thread_count;
    struct disk_thread threads[DISK_THREADS];
};

/* It may be called again. */
sluice_status disk_role_start(sluice_flow *flow);
void disk_role_post(sluice_flow *flow, struct op *op);
/* After a wait: a failed transfer took a value with it, so no later task may run or be read. */
void disk_role_keep_failing(sluice_flow *flow);
/* With the flow stopping. */
void disk_role_stop(sluice_flow *flow);

#endif
