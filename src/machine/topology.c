#include "machine/topology.h"

#include "base/status.h"
#include "machine/cpu_mask.h"
#include "machine/sysfs_cores.h"

#include <hwloc.h>
#include <stdlib.h>

/* The whole system, so that ranks in different containers see the same cores. */
static void ask_for_cores_only(hwloc_topology_t hwloc)
{
    unsigned long flags = HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM;
#if HWLOC_API_VERSION >= 0x00020800
    flags |= HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
             HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
#if HWLOC_API_VERSION >= 0x00020100
    /* It would move this thread to each CPU in turn, inside its mask or not. */
    hwloc_topology_set_components(hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
#endif
    hwloc_topology_set_flags(hwloc, flags);
    hwloc_topology_set_io_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(hwloc, HWLOC_OBJ_L1CACHE, HWLOC_TYPE_FILTER_KEEP_NONE);
}

static hwloc_obj_t last_cache(hwloc_obj_t core)
{
    hwloc_obj_t cache = NULL;
    for (hwloc_obj_t above = core->parent; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type))
            cache = above;
    return cache;
}

static bool same_domain(hwloc_obj_t a, hwloc_obj_t b)
{
    return last_cache(a) == last_cache(b) && hwloc_bitmap_isequal(a->nodeset, b->nodeset);
}

static void add_known_cores(hwloc_topology_t hwloc, int depth, struct topology *topology)
{
    int domain = 0;
    for (hwloc_obj_t core = hwloc_get_obj_by_depth(hwloc, depth, 0); core;
         core = core->next_cousin) {
        struct core *entry = &topology->cores[topology->count++];
        for (int cpu = hwloc_bitmap_first(core->cpuset); cpu >= 0 && cpu < MAX_CPUS;
             cpu = hwloc_bitmap_next(core->cpuset, cpu))
            cpu_mask_add(&entry->cpus, cpu);
        domain += core->prev_cousin && !same_domain(core->prev_cousin, core);
        entry->domain = domain;
        topology->allowed +=
            hwloc_bitmap_intersects(core->cpuset, hwloc_topology_get_allowed_cpuset(hwloc));
    }
}

static void add_unknown_cores(const struct cpu_mask *needed, struct topology *topology)
{
    struct cpu_mask known = {0};
    for (int i = 0; i < topology->count; i++)
        cpu_mask_unite(&known, &topology->cores[i].cpus);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        if (cpu_mask_has(needed, cpu) && !cpu_mask_has(&known, cpu)) {
            cpu_mask_add(&topology->cores[topology->count++].cpus, cpu);
            topology->allowed++;
        }
    }
}

/* `hwloc` is NULL if it could not read the machine. */
static sluice_status list_cores(hwloc_topology_t hwloc, const struct cpu_mask *needed,
                                struct topology *out)
{
    const int depth = hwloc ? hwloc_get_type_or_below_depth(hwloc, HWLOC_OBJ_CORE) : 0;
    size_t capacity = 1 + (hwloc ? hwloc_get_nbobjs_by_depth(hwloc, depth) : 0);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        capacity += cpu_mask_has(needed, cpu);

    *out = (struct topology){.cores = calloc(capacity, sizeof *out->cores)};
    if (!out->cores)
        return fail_memory("the list of cores");
    if (hwloc)
        add_known_cores(hwloc, depth, out);
    add_unknown_cores(needed, out);
    return SLUICE_OK;
}

sluice_status topology_load(const struct cpu_mask *needed, struct topology *out)
{
    hwloc_topology_t hwloc = NULL;
    if (hwloc_topology_init(&hwloc) != 0)
        return list_cores(NULL, needed, out);
    ask_for_cores_only(hwloc);
    const sluice_status status = list_cores(hwloc_topology_load(hwloc) ? NULL : hwloc, needed, out);
    hwloc_topology_destroy(hwloc);
    return status;
}

/* Such variables give hwloc another machine, or another way to read this one. */
static bool is_hwloc_steered(void)
{
    return getenv("HWLOC_XMLFILE") || getenv("HWLOC_SYNTHETIC") || getenv("HWLOC_FSROOT") ||
           getenv("HWLOC_COMPONENTS");
}

sluice_status topology_load_quickly(const struct cpu_mask *needed, struct topology *out)
{
    return !is_hwloc_steered() && sysfs_cores_read(SYSFS_SYSTEM, needed, out)
               ? SLUICE_OK
               : topology_load(needed, out);
}

void topology_free(struct topology *topology)
{
    free(topology->cores);
    *topology = (struct topology){0};
}
