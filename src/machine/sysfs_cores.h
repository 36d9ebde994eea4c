/*
 * The cores as Linux lists them. hwloc says the same, but first loads its plug-ins and reads dozens
 * of files for each CPU, which takes as long as a Cholesky factorization of order 1,000.
 */
#ifndef SLUICE_MACHINE_SYSFS_CORES_H
#define SLUICE_MACHINE_SYSFS_CORES_H

#include "machine/topology.h"

#define SYSFS_SYSTEM "/sys/devices/system"

/*
 * Read them from a folder like SYSFS_SYSTEM. Returns false if it lacks anything, or any CPU of
 * `needed`. It knows of no container, so all cores count as allowed.
 */
bool sysfs_cores_read(const char *system, const struct cpu_mask *needed, struct topology *out);

#endif
