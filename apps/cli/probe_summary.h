/* A profile in a terminal, and as a table. */
#ifndef SLUICE_CLI_PROBE_SUMMARY_H
#define SLUICE_CLI_PROBE_SUMMARY_H

#include "probe_profile.h"
#include "probe_traits.h"

void summary_print(const struct profile *profile, FILE *stream);

void csv_print(const struct profile *profile, FILE *stream);

/* Lines of at most 80 columns where spaces allow, with `label` in the margin of the first. */
void print_wrapped(FILE *stream, const char *label, const char *format, ...) SLUICE_PRINTF(3, 4);

/* What was left out: each "why" once, with its "tests" and "hosts" as the keys of objects. */
json_t *skipped_by_reason(const struct profile *profile);

#endif
