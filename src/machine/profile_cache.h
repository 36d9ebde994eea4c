/* Where profiles are kept, and which of them tunes a process. */
#ifndef SLUICE_MACHINE_PROFILE_CACHE_H
#define SLUICE_MACHINE_PROFILE_CACHE_H

#include "base/facts.h"
#include "machine/profile.h"

#include <limits.h>
#include <stdbool.h>

/* A failure is SLUICE_EINPUT, and names the file. */
sluice_status profile_read(const char *path, struct profile *out);

/*
 * The profile that suits this node, by the setting `profile`: a file, "none", or "" for the cache.
 * Without one, `out` is all zeros, and `facts`, unless it is NULL, gets a warning if one was passed
 * over. Only a file that the setting names can fail it.
 */
sluice_status profile_look_up(const char *setting, struct facts *facts, struct profile *out,
                              char path[PATH_MAX]);

/* The same by the variable alone, for work without a flow. Returns whether there is one. */
bool profile_of_process(struct profile *out);

/* profile_fusion_bytes() of that one. The MPI shim has a version of its own. */
int64_t fusion_bytes_of_process(void);

/* Whether it was measured on hardware like this node's, or is hand-written. */
bool profile_suits_node(const struct profile *profile);

#endif
