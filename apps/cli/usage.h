/* Where the time and the memory of any computation went, for people and as JSON. */
#ifndef SLUICE_CLI_USAGE_H
#define SLUICE_CLI_USAGE_H

#include "measurement.h"

#include <jansson.h>
#include <sluice/checkpoint.h>
#include <stdio.h>

struct usage {
    struct measurement measurement;
    double flops;          /* that the computation needs */
    int64_t network_bound; /* on the bytes that it sends; 0 if none is known */
    int ranks;
    int64_t peaks[TIER_COUNT];
    const sluice_checkpoint *checkpoint; /* or NULL */
};

/* The time then covers an unknown part of the work, so there is no rate. */
static inline bool usage_is_partial(const struct usage *usage)
{
    return sluice_checkpoint_describe(usage->checkpoint)->has_resumed;
}

/* Add the keys from "seconds" to "limited_by" to `object`, and return it; NULL without memory. */
json_t *usage_add_to(json_t *object, const struct usage *usage);

/* The same in a few lines, which leave out the tiers and links that were not used. */
void usage_print(const struct usage *usage, FILE *stream);

#endif
