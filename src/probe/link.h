/* The tests between two ranks. Both call each, naming the other as `peer`; the lower records. */
#ifndef SLUICE_PROBE_LINK_H
#define SLUICE_PROBE_LINK_H

#include "probe/drill.h"

/* A step is a round trip. */
extern const struct drill_kind ping_pong;

static inline double bytes_both_ways(const struct drill *drill)
{
    return 2.0 * (double)drill->bytes;
}

/* Half a round trip of `drill`, with one byte. */
struct spread link_latency(struct drill drill, double seconds);

/* Latency, ping-pong, windowed and bidirectional bandwidth. */
void link_measure(struct team *team, int peer, double seconds);
void link_overlap(struct team *team, int peer, double seconds);

/* link_gpu.c: ping-pong between the ranks' first GPUs. */
void link_gpu_buffers(struct team *team, int peer, double seconds);

/* link_transport.c: find what carries the messages, and add it to the "mpi" of rank 0. */
void link_find_transport(struct team *team, int peer);

/* The largest message that the part has time for. */
static inline int64_t largest_message(const struct team *team)
{
    return team->probe->seconds < 0.5 ? 256 * KIB : 4 * MIB;
}

static inline bool is_on_this_node(const struct team *team, int rank)
{
    return team->node_of[rank] == team->node_of[team->rank];
}

/* `first`, `first * factor` and so on up to `largest`. Returns how many. */
static inline int sizes_by_factor(int64_t first, int factor, int64_t largest, int64_t sizes[])
{
    int count = 0;
    for (int64_t size = first; size <= largest; size *= factor)
        sizes[count++] = size;
    return count;
}

#endif
