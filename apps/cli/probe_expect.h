/* Pass or fail for each host and GPU, against those of a reference profile. */
#ifndef SLUICE_CLI_PROBE_EXPECT_H
#define SLUICE_CLI_PROBE_EXPECT_H

#include "probe_profile.h"

/* Add "expect" to the profile's JSON. It fails if the two have no figure in common to judge by. */
sluice_status verdicts_add(struct profile *profile, const struct profile *reference,
                           double tolerance);

/* Nothing, if the profile has none. */
void verdicts_print(const struct profile *profile, FILE *stream);

#endif
