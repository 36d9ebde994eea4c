/*
 * Source iteration with diamond difference, as a textbook would write it: scalar code on one core,
 * with a fixed source and vacuum on all faces. It shares only the parsed problem with the solver.
 */
#ifndef BENCH_TRANSPORT_PLAIN_H
#define BENCH_TRANSPORT_PLAIN_H

#include "problem.h"

/* Which loop is innermost: that over cells, or that over the directions of an octant. */
enum loop_order { CELLS_INSIDE, DIRECTIONS_INSIDE, LOOP_ORDERS };

struct plain;

/* The flux starts as zero. Keep `problem`. */
struct plain *plain_create(const struct problem *problem, enum loop_order order);
void plain_destroy(struct plain *plain);

void plain_iterate(struct plain *plain);

/* The scalar flux, of shape (groups, z, y, x). */
const double *plain_flux(const struct plain *plain);

#endif
