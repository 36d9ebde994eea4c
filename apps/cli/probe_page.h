/* A profile as one HTML page, which needs no other file and runs no script. */
#ifndef SLUICE_CLI_PROBE_PAGE_H
#define SLUICE_CLI_PROBE_PAGE_H

#include "probe_profile.h"

void page_print(const struct profile *profile, FILE *stream);

/* The drawn sections. Each prints nothing if the profile has nothing for it. */
void page_topology(const struct profile *profile, FILE *stream);
void page_curves(const struct profile *profile, FILE *stream);
void page_pairs(const struct profile *profile, FILE *stream);

/* As fprintf(), with only %s, %d, %g and %%. Every %s is escaped, so that text stays text. */
void html(FILE *stream, const char *format, ...) SLUICE_PRINTF(2, 3);

#endif
