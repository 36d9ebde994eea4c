/* MPI as an ordinary program uses it, for the probe to time. Only while the net is idle. */
#ifndef SLUICE_NET_WIRE_H
#define SLUICE_NET_WIRE_H

#include "net/net.h"

/* The root is rank 0. Sums and maxima are of doubles. */
enum wire_collective {
    WIRE_BARRIER,
    WIRE_BROADCAST, /* of `to` */
    WIRE_REDUCE,
    WIRE_ALLREDUCE,
    WIRE_ALLMAX,
    WIRE_ALLTOALL /* `bytes` for each rank */
};

/* What a wire may wait for, beside a rank. */
enum { WIRE_NOTHING = -1, WIRE_ALL = -2 };

struct wire;

struct wire_ops {
    /* These start a transfer. Unlike the net's, a send may end before its receive has started. */
    sluice_status (*send)(struct wire *wire, int peer, int tag, const void *from, int bytes);
    sluice_status (*receive)(struct wire *wire, int peer, int tag, void *to, int bytes);
    /* MPIs tune their blocking collectives best, but nothing can time those out. */
    sluice_status (*collect)(struct wire *wire, enum wire_collective kind, bool blocks,
                             const void *from, void *to, int bytes);
    /* Advance all that was started, and say whom the oldest unfinished part waits for. */
    sluice_status (*test)(struct wire *wire, int *awaited);
    /* Stop waiting for what was started. MPI may touch those buffers for ever. */
    void (*forget)(struct wire *wire);
    void (*close)(struct wire *wire);
    /* Send and then receive, or the reverse, by calls that block and so cannot be timed out. */
    sluice_status (*bounce)(struct wire *wire, int peer, bool leads, void *buffer, int bytes);
};

struct wire {
    const struct wire_ops *ops;
    bool takes_gpu_memory;
};

#endif
