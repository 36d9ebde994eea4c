/* Arithmetic on iterates. All of it is collective. */
#ifndef TRANSPORT_ITERATE_H
#define TRANSPORT_ITERATE_H

#include "state.h"

/* Its values become zeros. */
void iterate_discard(const struct solver *solver, const struct iterate *iterate);

/* The result is none of the terms. */
void iterate_combine(const struct solver *solver, const struct iterate *result, int count,
                     const struct iterate *const terms[], const double factors[]);

static inline void iterate_scale(const struct solver *solver, const struct iterate *result,
                                 const struct iterate *from, double factor)
{
    iterate_combine(solver, result, 1, &from, &factor);
}

/* The sums of `enum sum`, over the whole grid. */
sluice_status iterate_tally(const struct solver *solver, const struct iterate *iterate,
                            double sums[SUM_COUNT]);

/* Its inner products with up to `problem->history` others. */
sluice_status iterate_products(const struct solver *solver, const struct iterate *iterate,
                               int count, const struct iterate *const others[], double products[]);

#endif
