/*
 * The part "memory". All cores of a node copy at once, each into its own NUMA node. In step k they
 * read from the k-th NUMA node after their own, so every link carries a load.
 */
#include "base/number.h"
#include "base/status.h"
#include "machine/cpu_mask.h"
#include "probe/crew.h"
#include "probe/node.h"
#include "probe/points.h"

#include <stdlib.h>
#include <string.h>

#define PIECE_BYTES MIB /* about a tile */
#define MOST_BYTES (256 * MIB)
enum { MOST_NUMA_NODES = 64 };

struct copying_core {
    int home; /* an index into `nodes` */
    char *from, *to;
    int64_t bytes;
    struct point point;
    bool is_wrong;
};

struct copying {
    hwloc_topology_t hwloc;
    int node_count, step;
    hwloc_obj_t nodes[MOST_NUMA_NODES];
    int64_t bytes;
    double seconds;
    struct copying_core *cores;
};

static sluice_status copy_pieces(void *context, const struct point *point, int64_t repeats,
                                 double *seconds)
{
    (void)point;
    const struct copying_core *core = context;
    const double start = point_clock();
    while (repeats--)
        for (int64_t at = 0; at < core->bytes; at += PIECE_BYTES)
            memcpy(core->to + at, core->from + at, PIECE_BYTES);
    *seconds += point_clock() - start;
    return SLUICE_OK;
}

static char *allocate_on(const struct copying *copying, int node)
{
    if (copying->node_count == 1)
        return hwloc_alloc(copying->hwloc, (size_t)copying->bytes);
    return hwloc_alloc_membind(copying->hwloc, (size_t)copying->bytes,
                               copying->nodes[node]->nodeset, HWLOC_MEMBIND_BIND,
                               HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_STRICT);
}

static int source_for(const struct copying *copying, int home)
{
    return (home + copying->step) % copying->node_count;
}

/* A core that may not have the memory gets no trials. */
static sluice_status copy_on_core(void *context, int index)
{
    const struct copying *copying = context;
    struct copying_core *core = &copying->cores[index];
    *core = (struct copying_core){.home = core->home,
                                  .from = allocate_on(copying, source_for(copying, core->home)),
                                  .to = allocate_on(copying, core->home),
                                  .bytes = copying->bytes,
                                  .point.amount = (double)copying->bytes};
    if (core->from && core->to) {
        pattern_write(core->from, core->bytes, (uint64_t)index);
        points_time(&core->point, 1, (struct timing_plan){copy_pieces, core, copying->seconds, 0});
        core->is_wrong = !pattern_holds(core->to, core->bytes, (uint64_t)index);
    }
    if (core->from)
        hwloc_free(copying->hwloc, core->from, (size_t)core->bytes);
    if (core->to)
        hwloc_free(copying->hwloc, core->to, (size_t)core->bytes);
    return SLUICE_OK;
}

/* The figure is of all this rank's cores on the NUMA node `home` together. */
static void record(struct probe *probe, const struct copying *copying, int home)
{
    const int source = (int)copying->nodes[source_for(copying, home)]->os_index;
    const struct subject subject = {.test = "memory.copy",
                                    .numa = (int)copying->nodes[home]->os_index + 1,
                                    .peer_numa = source + 1};
    struct point sum = {0};
    int count = 0;
    bool is_wrong = false;
    for (int i = 0; i < sluice_flow_threads(probe->flow); i++) {
        if (copying->cores[i].home == home) {
            point_average(&sum, &copying->cores[i].point, count++);
            is_wrong |= copying->cores[i].is_wrong;
        }
    }
    sum.amount *= count;
    point_record(probe, subject, BYTES_A_SECOND, &sum);
    if (count && !sum.trials)
        probe_skip(probe, subject.test, "the system refused memory on NUMA node %d", source);
    if (is_wrong)
        probe_fault(probe, subject, "a copy from the memory of NUMA node %d arrived wrong", source);
}

static int home_of(const struct copying *copying, const struct core *core)
{
    int cpu = 0;
    while (cpu < MAX_CPUS - 1 && !cpu_mask_has(&core->cpus, cpu))
        cpu++;
    for (int node = 0; node < copying->node_count; node++)
        if (hwloc_bitmap_isset(copying->nodes[node]->cpuset, (unsigned)cpu))
            return node;
    return 0;
}

static void list_nodes(struct copying *copying)
{
    for (hwloc_obj_t numa = NULL;
         copying->node_count < MOST_NUMA_NODES &&
         (numa = hwloc_get_next_obj_by_type(copying->hwloc, HWLOC_OBJ_NUMANODE, numa));)
        if (numa->attr->numanode.local_memory || !copying->node_count)
            copying->nodes[copying->node_count++] = numa;
}

/* The node's buffers together are four times its caches, if the budget and the time allow. */
static int64_t buffer_bytes(const struct probe *probe, double seconds)
{
    const int threads = sluice_flow_threads(probe->flow);
    const int64_t wanted = 2 * node_cache_bytes(probe->node) / threads / probe->node->count;
    const int64_t most =
        min64(probe_host_room(probe) / 2 / threads, (int64_t)(seconds * (double)MOST_BYTES));
    return round_up(clamp64(max64(wanted, 8 * MIB), 1, min64(most, MOST_BYTES)), PIECE_BYTES);
}

sluice_status probe_memory(struct probe *probe)
{
    const struct core *places = probe->hardware->placement.cores;
    const int threads = sluice_flow_threads(probe->flow);
    struct copying copying = {.hwloc = probe->node->hwloc,
                              .cores = calloc((size_t)threads, sizeof *copying.cores)};
    list_nodes(&copying);
    copying.seconds = 0.8 * probe->seconds / copying.node_count;
    copying.bytes = buffer_bytes(probe, probe->seconds);
    for (int i = 0; copying.cores && i < threads; i++)
        copying.cores[i].home = home_of(&copying, &places[i]);
    if (copying.node_count == 1)
        probe_skip(probe, "memory.across_numa", "there is only one NUMA node");

    sluice_status status = copying.cores ? SLUICE_OK : fail_memory("the figures of memory");
    for (; status != SLUICE_ENETWORK && copying.step < copying.node_count; copying.step++) {
        if (!status)
            status = crew_run(threads, copying.node_count > 1 ? places : worker_cores(probe),
                              copy_on_core, &copying);
        for (int home = 0; !status && home < copying.node_count; home++)
            record(probe, &copying, home);
        if (node_meet(probe))
            status = SLUICE_ENETWORK;
    }
    free(copying.cores);
    return status;
}
