/* The patterns of applications. Every rank calls each, with one thread; it may be alone. */
#ifndef SLUICE_PROBE_PATTERNS_H
#define SLUICE_PROBE_PATTERNS_H

#include "probe/drill.h"

void pattern_ep(struct team *team, double seconds);
void pattern_halo(struct team *team, double seconds);

#endif
