/* What the files that read, complete and store a profile share. */
#ifndef SLUICE_MACHINE_PROFILE_JSON_H
#define SLUICE_MACHINE_PROFILE_JSON_H

#include "machine/profile.h"

#include <jansson.h>
#include <stdbool.h>

enum processor_kind { PROCESSOR_CORE, PROCESSOR_GPU };

extern const char *const timed_kernel_keys[TIMED_KERNELS];

/* The two halves of profile_parse(). */
sluice_status profile_load_json(const char *text, json_t **out);
sluice_status profile_from_json(const json_t *root, struct profile *out);

/* How such a processor usually nears `flops` as its tiles grow. */
struct rate_curve typical_curve(enum processor_kind kind, double flops);

/* Add `key` to the profile's `assumed`, once. */
void profile_assume(struct profile *profile, const char *key);

/* Give typical values to what the processors and the GPUs' links lack, and mark them as assumed. */
void profile_fill_in(struct profile *profile);

#endif
