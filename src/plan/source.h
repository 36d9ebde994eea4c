/* Which profile a plan is made on. Unlike one that tunes a flow, it may be of any hardware. */
#ifndef SLUICE_PLAN_SOURCE_H
#define SLUICE_PLAN_SOURCE_H

#include "machine/profile.h"

/* `setting` is a file, the name of a shipped profile, or "" for the one kept for this machine. */
sluice_status profile_to_plan_on(const char *setting, struct profile *out);

#endif
