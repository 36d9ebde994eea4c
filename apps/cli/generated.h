/* The square matrices of the benchmarks. Each element follows from its place alone. */
#ifndef SLUICE_CLI_GENERATED_H
#define SLUICE_CLI_GENERATED_H

#include "source.h"

/* Keep `*order` for as long as the source. */

/* A Hermitian matrix whose diagonal outweighs the rest of each row. */
struct source generated_dominant(int64_t *order, sluice_type type);

/* Random elements around a diagonal of zeros, so that LU exchanges rows in nearly every step. */
struct source generated_hollow(int64_t *order, sluice_type type);

#endif
