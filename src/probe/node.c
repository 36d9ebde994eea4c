#include "probe/node.h"

#include "base/status.h"
#include "flow/state.h"
#include "machine/cpu_mask.h"
#include "probe/team.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define ASSUMED_CACHE_BYTES (32 * MIB)

static sluice_status load_topology(struct node_survey *node)
{
    if (hwloc_topology_init(&node->hwloc) != 0) {
        node->hwloc = NULL;
        return fail_memory("the node's topology");
    }
#if HWLOC_API_VERSION >= 0x00020100
    /* It would move this thread to each CPU in turn. */
    hwloc_topology_set_components(node->hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    hwloc_topology_set_flags(node->hwloc, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
    return hwloc_topology_load(node->hwloc)
               ? fail_errno(SLUICE_ESYSTEM, "hwloc cannot read this node's topology")
               : SLUICE_OK;
}

static sluice_status introduce(const struct probe *probe, struct node_member *self)
{
    const struct hardware *hardware = probe->hardware;
    self->rank = sluice_flow_rank(probe->flow);
    if (gethostname(self->host, sizeof self->host - 1) != 0 || !self->host[0])
        snprintf(self->host, sizeof self->host, "unnamed");
    for (int i = 0; i < hardware->placement.count; i++)
        cpu_mask_unite(&self->cpus, &hardware->placement.cores[i].cpus);
    struct stat folder;
    if (stat(flow_settings(probe->flow)->scratch, &folder) == 0)
        self->scratch_device = folder.st_dev;

    sluice_status status = SLUICE_OK;
    self->gpu_count = hardware->gpu_count;
    for (int i = 0; !status && i < hardware->gpu_count; i++)
        status = backend_identify(hardware->devices[i], &self->gpus[i]);
    return status;
}

/* The first GPU before `gpu` of `member` with its UUID, or with `by_index` its index; or NULL. */
static const struct gpu_identity *earlier_gpu(const struct node_survey *node, int member, int gpu,
                                              bool by_index)
{
    const struct gpu_identity *ours = &node->members[member].gpus[gpu];
    for (int m = 0; m <= member; m++) {
        for (int g = 0; g < (m < member ? node->members[m].gpu_count : gpu); g++) {
            const struct gpu_identity *theirs = &node->members[m].gpus[g];
            if (by_index ? theirs->index == ours->index
                         : memcmp(theirs->uuid, ours->uuid, sizeof ours->uuid) == 0)
                return theirs;
        }
    }
    return NULL;
}

/* With a CUDA_VISIBLE_DEVICES for each rank, every driver calls its GPU 0. */
static void number_gpus(struct node_survey *node)
{
    for (int member = 0; member < node->count; member++) {
        for (int gpu = 0; gpu < node->members[member].gpu_count; gpu++) {
            const struct gpu_identity *same = earlier_gpu(node, member, gpu, false);
            int *index = &node->members[member].gpus[gpu].index;
            if (same)
                *index = same->index;
            while (!same && earlier_gpu(node, member, gpu, true))
                ++*index;
        }
    }
}

/* Containers may give several nodes one name, so later ones get their first rank after it. */
static sluice_status name_host(struct probe *probe, int64_t sums[])
{
    const struct node_member *first = &probe->node->members[0];
    const Bytef *name = (const Bytef *)first->host;
    const uInt length = (uInt)strlen(first->host);
    const int64_t sum = (int64_t)(adler32(1, name, length) << 30 ^ crc32(0, name, length));
    if (probe->node->index == 0)
        sums[first->rank] = sum;
    const sluice_status status =
        flow_combine(probe->flow, NET_SUM, sums, sluice_flow_ranks(probe->flow));

    bool is_taken = false;
    for (int rank = 0; rank < first->rank; rank++)
        is_taken |= sums[rank] == sum;
    if (is_taken)
        snprintf(probe->host, sizeof probe->host, "%s#%d", first->host, first->rank);
    else
        snprintf(probe->host, sizeof probe->host, "%s", first->host);
    return status;
}

static sluice_status survey_alone(struct probe *probe)
{
    struct node_survey *node = probe->node = calloc(1, sizeof *node);
    if (!node)
        return fail_memory("the node's survey");
    node->count = probe->net ? probe->net->node_ranks : 1;
    node->index = probe->net ? probe->net->node_rank : 0;
    node->members = calloc((size_t)node->count, sizeof *node->members);
    if (!node->members)
        return fail_memory("the node's survey");
    const sluice_status status = load_topology(node);
    return status ? status : introduce(probe, &node->members[node->index]);
}

static sluice_status survey_together(struct probe *probe, int64_t sums[])
{
    struct node_survey *node = probe->node;
    struct net_request request = {
        .kind = NET_NODE_GATHER, .buffer = node->members, .bytes = sizeof *node->members};
    const sluice_status status = flow_exchange(probe->flow, &request);
    if (status)
        return status;
    node->is_first = node->members[0].rank == 0;
    number_gpus(node);
    return name_host(probe, sums);
}

sluice_status node_open(struct probe *probe)
{
    int64_t *sums = calloc((size_t)sluice_flow_ranks(probe->flow), sizeof *sums);
    const sluice_status local = sums ? survey_alone(probe) : fail_memory("the hosts' names");
    sluice_status status = flow_agree(probe->flow, local);
    if (!status && !local)
        status = survey_together(probe, sums);
    free(sums);
    return status;
}

void node_close(struct probe *probe)
{
    struct node_survey *node = probe->node;
    if (!node)
        return;
    if (node->hwloc)
        hwloc_topology_destroy(node->hwloc);
    free(node->members);
    free(node);
}

sluice_status node_meet(struct probe *probe)
{
    team_rest_on_node(probe->team);
    return probe->team->status ? SLUICE_ENETWORK : SLUICE_OK;
}

sluice_status node_take_turns(struct probe *probe, turn_test *has_turn, turn_work *work,
                              void *context)
{
    const struct node_survey *node = probe->node;
    sluice_status status = SLUICE_OK;
    for (int member = 0; member < node->count; member++) {
        if (!has_turn(node, member))
            continue;
        if (member == node->index)
            status = work(probe, context);
        if (node_meet(probe))
            return SLUICE_ENETWORK;
    }
    return status;
}

bool node_measures_gpu(const struct node_survey *node, int member, int gpu)
{
    return !earlier_gpu(node, member, gpu, false);
}

bool node_measures_a_gpu(const struct node_survey *node, int member)
{
    for (int gpu = 0; gpu < node->members[member].gpu_count; gpu++)
        if (node_measures_gpu(node, member, gpu))
            return true;
    return false;
}

int node_gpu_count(const struct node_survey *node)
{
    int count = 0;
    for (int member = 0; member < node->count; member++)
        for (int gpu = 0; gpu < node->members[member].gpu_count; gpu++)
            count += node_measures_gpu(node, member, gpu);
    return count;
}

int64_t node_cache_bytes(const struct node_survey *node)
{
    static const hwloc_obj_type_t levels[] = {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE};
    int64_t bytes = 0;
    for (int i = 0; i < COUNT_OF(levels) && !bytes; i++)
        for (hwloc_obj_t cache = NULL;
             (cache = hwloc_get_next_obj_by_type(node->hwloc, levels[i], cache));)
            bytes += (int64_t)cache->attr->cache.size;
    return bytes ? bytes : ASSUMED_CACHE_BYTES;
}
