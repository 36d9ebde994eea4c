/* The directions of one octant. The others are its mirror images. */
#ifndef TRANSPORT_QUADRATURE_H
#define TRANSPORT_QUADRATURE_H

#include "problem.h"

struct direction {
    double cosines[AXES]; /* all positive */
    double weight;        /* those of the octant sum to 1 */
};

int quadrature_count(const struct problem *problem);
struct direction quadrature_direction(const struct problem *problem, int index);

#endif
