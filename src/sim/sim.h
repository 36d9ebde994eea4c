/* Runs the real scheduler of many ranks in one thread, in seeded virtual time. */
#ifndef SLUICE_SIM_SIM_H
#define SLUICE_SIM_SIM_H

#include <sluice/flow.h>
#include <stdbool.h>

struct profile;

struct sim_link {
    double latency, bytes_a_second;
};

struct sim_machine {
    uint64_t seed;
    double jitter; /* the most seconds by which a task, copy or message may be late */
    int ranks, cores;
    int node_ranks; /* neighbours share a node, with its link and its disk; 0 means 1 */
    /* If set, no body runs and no byte moves, and it describes the cores, GPUs and memories. */
    const struct sim_dry *dry;
    double core_flops; /* a second; a task's work is its SLUICE_COST */
    int64_t host_bytes;

    struct sim_link network, within_node;
    int tag_limit;
    bool any_thread;
    double network_fails_at; /* seconds; 0 for never */

    /* A CUDA body runs on the host, which can touch a simulated GPU's memory. */
    int gpus;
    int ranks_without_gpus; /* the first ones */
    int64_t gpu_bytes;
    struct sim_link bus;
    bool has_peer_copies, is_all_pinned;
    int64_t pinnable_bytes;         /* of a rank's own host memory */
    double gpu_fails_at;            /* on the last rank */
    int64_t gpu_bytes_lost_at_rest; /* to the program, which takes them meanwhile */
    int64_t *pack_launches;         /* if not NULL, it counts those of all GPUs */

    const struct profile *profile; /* that tunes the flows, or NULL */

    int64_t least_free_bytes; /* of the real machine, below which the run is given up */

    int64_t disk_bytes;
    struct sim_link from_disk, to_disk;
    int64_t disk_fails_at; /* the last rank's transfer of this number, from 1 */
};

static inline int sim_node_of(const struct sim_machine *machine, int rank)
{
    return machine->node_ranks ? rank / machine->node_ranks : rank;
}

/* Ordinary figures for `ranks` nodes without GPUs, to change as needed. */
struct sim_machine sim_machine_of(int ranks, uint64_t seed);

typedef sluice_status sim_program(sluice_flow *flow, void *context);

/*
 * Run `program` on every rank, each with a flow of these settings. Returns the failure of the
 * lowest rank that had one, or says that the run hangs. `seconds`, if given, gets its length.
 */
sluice_status sim_run(const struct sim_machine *machine, const char *const settings[],
                      sim_program *program, void *context, double *seconds);

#endif
