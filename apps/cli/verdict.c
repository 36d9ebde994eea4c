#include "verdict.h"

#include <stdbool.h>

static const struct verdict by_worker[WORKER_COUNT] = {
    [WORKER_CORES] = {"cores", "arithmetic on the cores; more cores, GPUs or nodes would help"},
    [WORKER_GPUS] = {"gpus", "arithmetic on the GPUs; more GPUs would help"},
    [WORKER_TO_GPU] = {"to_gpu", "uploads to the GPUs; more GPU memory or more GPUs would help"},
    [WORKER_FROM_GPU] = {"from_gpu",
                         "downloads from the GPUs; more GPU memory or more GPUs would help"},
    [WORKER_NETWORK] = {"network", "the network, or ranks slow to receive; try fewer ranks"},
    [WORKER_FILE] = {"file", "the scratch file; raise --host-memory, or use a faster --scratch"},
};

static const struct verdict feeding = {"feeding",
                                       "the cores that feed the GPUs; give each rank more cores"};
static const struct verdict other_ranks = {
    "ranks", "waiting for other ranks; try fewer ranks, or a smaller --tile"};
static const struct verdict parallelism = {
    "parallelism", "too few tasks ready at once; try another --tile, or more memory"};

/* Arithmetic is the limit only if it seldom waits. Else whatever was mostly busy made it wait. */
static const double nearly_always = 0.8;
static const double mostly = 0.5;

static enum worker busiest_local_link(const double busy[])
{
    const enum worker gpu_link =
        busy[WORKER_FROM_GPU] > busy[WORKER_TO_GPU] ? WORKER_FROM_GPU : WORKER_TO_GPU;
    return busy[WORKER_FILE] > busy[gpu_link] ? WORKER_FILE : gpu_link;
}

struct verdict verdict_for(const double busy[WORKER_COUNT], int ranks)
{
    const bool on_gpus = busy[WORKER_GPUS] > 0;
    const enum worker arithmetic = on_gpus ? WORKER_GPUS : WORKER_CORES;
    const enum worker link = busiest_local_link(busy);
    if (busy[arithmetic] >= nearly_always)
        return by_worker[arithmetic];
    if (busy[link] >= mostly)
        return by_worker[link];
    /* A send counts as busy while its receiver is held up, so the network is blamed last. */
    if (busy[WORKER_NETWORK] >= nearly_always)
        return by_worker[WORKER_NETWORK];
    if (on_gpus && busy[WORKER_CORES] >= mostly)
        return feeding;
    return ranks > 1 ? other_ranks : parallelism;
}
