/* What the system and the container allow this process. */
#ifndef SLUICE_MACHINE_LIMITS_H
#define SLUICE_MACHINE_LIMITS_H

#include <stdint.h>

/* The CPU quota of cgroups 1 or 2, in cores; 0 for none. */
double limits_cpu_quota(void);

/* A machine that has nothing free can still swap, so small work may start there. */
enum { LIMITS_LEAST_MEMORY = 16 << 20 };

/*
 * The memory that is free now, or holds only cached files: on the node, and under the limit of each
 * cgroup that this process is in. It is at least LIMITS_LEAST_MEMORY.
 */
int64_t limits_memory(void);

/* The bytes that `ulimit -v` still lets the process map; INT64_MAX for no limit. */
int64_t limits_addresses(void);

/* The first two, from the proc and sys folders under `root`. */
double limits_cpu_quota_under(const char *root);
int64_t limits_memory_under(const char *root);

#endif
