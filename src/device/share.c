#include "device/share.h"

#include "base/number.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

struct gpu {
    const unsigned char *uuid;
    int users;
    int searched_for; /* the last rank whose search came here */
    int taker;        /* the rank through which that search came */
};

struct rank {
    int seen, sees[MAX_GPUS]; /* the node's numbers for the GPUs of its survey */
    int start;                /* where in `sees` it looks first */
    int first;                /* its first GPU, by the node's number */
};

struct node {
    int rank_count, gpu_count;
    struct rank *ranks;
    struct gpu *gpus;
    int *queue;
};

static int number_of(struct node *node, const unsigned char uuid[16])
{
    for (int g = 0; g < node->gpu_count; g++)
        if (memcmp(node->gpus[g].uuid, uuid, 16) == 0)
            return g;
    node->gpus[node->gpu_count] = (struct gpu){.uuid = uuid, .searched_for = NONE};
    return node->gpu_count++;
}

static void add_rank(struct node *node, int r, const struct gpu_survey *survey)
{
    struct rank *rank = &node->ranks[r];
    rank->seen = survey->count;
    rank->first = NONE;
    /* Spread the starts, so that each rank gets neighbours, which tend to share a socket. */
    rank->start = (int)divide_up((int64_t)r * survey->count, node->rank_count);
    for (int i = 0; i < survey->count; i++)
        rank->sees[i] = number_of(node, survey->uuids[i]);
}

static int index_at(const struct rank *rank, int turn)
{
    return (rank->start + turn) % rank->seen;
}

/* The least used GPU that `newcomer` can take, or can make room for by moving other ranks. */
static int search(struct node *node, int newcomer)
{
    int best = NONE;
    int queued = 0;
    node->queue[queued++] = newcomer;
    for (int next = 0; next < queued; next++) {
        const struct rank *rank = &node->ranks[node->queue[next]];
        for (int turn = 0; turn < rank->seen; turn++) {
            const int g = rank->sees[index_at(rank, turn)];
            if (node->gpus[g].searched_for == newcomer)
                continue;
            node->gpus[g].searched_for = newcomer;
            node->gpus[g].taker = node->queue[next];
            if (best == NONE || node->gpus[g].users < node->gpus[best].users)
                best = g;
            for (int r = 0; r < newcomer; r++)
                if (node->ranks[r].first == g)
                    node->queue[queued++] = r;
        }
    }
    return best;
}

static void give_first(struct node *node, int newcomer)
{
    int g = search(node, newcomer);
    if (g != NONE)
        node->gpus[g].users++;
    while (g != NONE) {
        struct rank *taker = &node->ranks[node->gpus[g].taker];
        const int vacated = taker->first;
        taker->first = g;
        g = vacated;
    }
}

/* Returns the index in the rank's survey of the unused GPU that it took, or NONE. */
static int take_spare(struct node *node, const struct rank *rank)
{
    for (int turn = 0; turn < rank->seen; turn++) {
        struct gpu *gpu = &node->gpus[rank->sees[index_at(rank, turn)]];
        if (gpu->users == 0) {
            gpu->users = 1;
            return index_at(rank, turn);
        }
    }
    return NONE;
}

static void deal(struct node *node, int me, struct gpu_share *out)
{
    for (int r = 0; r < node->rank_count; r++)
        give_first(node, r);

    const struct rank *mine = &node->ranks[me];
    for (int i = 0; i < mine->seen && out->count == 0; i++) {
        if (mine->sees[i] == mine->first) {
            out->indices[out->count++] = i;
            out->sharers = node->gpus[mine->first].users;
        }
    }
    for (int round = 1; round < MAX_GPUS; round++) {
        for (int r = 0; r < node->rank_count; r++) {
            const int spare = take_spare(node, &node->ranks[r]);
            if (r == me && spare != NONE)
                out->indices[out->count++] = spare;
        }
    }
}

sluice_status gpu_share_of(const struct gpu_survey surveys[], int ranks, int rank,
                           struct gpu_share *out)
{
    struct node node = {.rank_count = ranks,
                        .ranks = calloc((size_t)ranks, sizeof *node.ranks),
                        .gpus = calloc((size_t)ranks * MAX_GPUS, sizeof *node.gpus),
                        .queue = calloc((size_t)ranks, sizeof *node.queue)};
    const bool allocated = node.ranks && node.gpus && node.queue;
    *out = (struct gpu_share){0};
    if (allocated) {
        for (int r = 0; r < ranks; r++)
            add_rank(&node, r, &surveys[r]);
        deal(&node, rank, out);
    }
    free(node.queue);
    free(node.gpus);
    free(node.ranks);
    return allocated ? SLUICE_OK : fail_memory("sharing out the GPUs");
}
