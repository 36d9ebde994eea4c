/* Checks of the rig's flow that the programs run under their different budgets. */
#ifndef SLUICE_TESTS_GPU_CHECKS_H
#define SLUICE_TESTS_GPU_CHECKS_H

#include "gpu/arrays.h"
#include "gpu/rig.h"

/* `shape` in all four types and both triangles. */
void check_every_type(sluice_flow *flow, struct cholesky_case shape);

/* Each kind of bad pivot at each of these columns, which end in 0, and then a good solve. */
void check_bad_pivots(sluice_flow *flow, struct cholesky_case shape, const int columns[]);

/* Runs graph_mix() on a GPU of the rig. */
sluice_body graph_mix_cuda;

/* Random programs, in which some kernels have a CUDA body and some have none. */
void check_random_graphs(int count, int tile);

#endif
