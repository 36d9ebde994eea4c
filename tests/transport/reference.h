/* An independent answer: plain loops over every direction of the sphere, with no acceleration. */
#ifndef SLUICE_TESTS_TRANSPORT_REFERENCE_H
#define SLUICE_TESTS_TRANSPORT_REFERENCE_H

#include "problem.h"

/* The flux of shape (groups, z, y, x), which the caller frees. It knows 2, 4 and 6 polar angles. */
double *reference_solve(const struct problem *problem, double *k);

#endif
