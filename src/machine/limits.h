/* What the system and the container allow this process. */
#ifndef SLUICE_MACHINE_LIMITS_H
#define SLUICE_MACHINE_LIMITS_H

#include <stdint.h>

/* The CPU quota of cgroups 1 or 2, in cores; 0 for none. */
double limits_cpu_quota(void);

/* The most memory that the node, or else the container, could give. */
int64_t limits_memory(void);

/* The same, from the proc and sys folders under `root`. */
double limits_cpu_quota_under(const char *root);
int64_t limits_memory_under(const char *root);

#endif
