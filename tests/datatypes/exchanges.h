/* Random halos on all ranks. */
#ifndef SLUICE_TESTS_EXCHANGES_H
#define SLUICE_TESTS_EXCHANGES_H

#include "site.h"

/*
 * Exchange twice. Messages share tags, go to any rank or to MPI_PROC_NULL, and differ in layout at
 * their two ends, each of which is on the host or at `site`. Some take several pieces.
 */
void check_random_halo(const struct site *site, void *stream, uint64_t seed);

#endif
