/* What differs between two profiles. */
#ifndef SLUICE_CLI_PROBE_CHANGES_H
#define SLUICE_CLI_PROBE_CHANGES_H

#include "probe_profile.h"

/* The object that `sluice probe compare --json` prints; NULL without memory. */
json_t *changes_between(const struct profile *a, const struct profile *b, double tolerance);

#endif
