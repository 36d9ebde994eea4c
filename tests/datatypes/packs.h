/* Layouts from MPI datatypes must pack what MPI does, at any site. */
#ifndef SLUICE_TESTS_PACKS_H
#define SLUICE_TESTS_PACKS_H

#include "random_type.h"
#include "site.h"

/* The layout of `type`, which must have its size and bounds. */
sluice_layout *layout_of(MPI_Datatype type);

/* Pack and unpack in random pieces, from a base or from MPI_BOTTOM, against the type's map. */
void check_packs(const struct site *site, const struct random_type *type, uint64_t seed);

/* The same for `count` random types. */
void check_random_types(const struct site *site, uint64_t first_seed, int count);

/* Pack and unpack windows of a type of over 4 GiB, around bytes 2^31 and 2^32. */
void check_far_windows(const struct site *site);

#endif
