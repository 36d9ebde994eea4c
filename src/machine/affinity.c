/* The calling thread's affinity, for placement.h. */
#include "machine/cpu_mask.h"

#include <sched.h>
#include <unistd.h>

/* The kernel refuses a set that is smaller than its own, which may be larger than ours. */
enum { KERNEL_SETS = 4 * MAX_CPUS / CPU_SETSIZE };

void cpu_mask_current(struct cpu_mask *out)
{
    cpu_set_t set[KERNEL_SETS];
    const bool known = sched_getaffinity(0, sizeof set, set) == 0;
    const long online = known ? 0 : sysconf(_SC_NPROCESSORS_ONLN);
    *out = (struct cpu_mask){0};
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (known ? CPU_ISSET_S((size_t)cpu, sizeof set, set) : cpu < online)
            cpu_mask_add(out, cpu);
}

void core_bind(const struct core *core)
{
    cpu_set_t set[KERNEL_SETS] = {0};
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (cpu_mask_has(&core->cpus, cpu))
            CPU_SET_S((size_t)cpu, sizeof set, set);
    sched_setaffinity(0, sizeof set, set);
}

void core_move_to(const struct core *core)
{
    const int cpu = sched_getcpu();
    if (cpu < 0 || cpu >= MAX_CPUS || cpu_mask_has(&core->cpus, cpu))
        return;
    cpu_set_t before[KERNEL_SETS];
    struct core allowed;
    cpu_mask_current(&allowed.cpus);
    cpu_mask_restrict(&allowed.cpus, &core->cpus);
    if (!cpu_mask_count(&allowed.cpus) || sched_getaffinity(0, sizeof before, before) != 0)
        return;
    core_bind(&allowed);
    sched_setaffinity(0, sizeof before, before);
}
