#include "quadrature.h"

#include <math.h>

enum { NEWTON_STEPS = 6 };

/* In a slab across z, all azimuths are alike. */
static int azimuths(const struct problem *problem)
{
    const bool is_slab = problem_is_infinite(problem, 0) && problem_is_infinite(problem, 1);
    return is_slab ? 1 : problem->azimuthal / 4;
}

int quadrature_count(const struct problem *problem)
{
    return problem->polar / 2 * azimuths(problem);
}

/* Legendre's polynomial of this order at x, and its slope. */
static double legendre(int order, double x, double *slope)
{
    double lower = 1;
    double value = x;
    for (int n = 2; n <= order; n++) {
        const double higher = ((2 * n - 1) * x * value - (n - 1) * lower) / n;
        lower = value;
        value = higher;
    }
    *slope = order * (lower - x * value) / ((1 - x) * (1 + x));
    return value;
}

struct direction quadrature_direction(const struct problem *problem, int index)
{
    const int around = azimuths(problem);
    const int root = index / around;
    double slope = 0;
    double cosine = cos(M_PI * (root + 0.75) / (problem->polar + 0.5));
    for (int step = 0; step < NEWTON_STEPS; step++) {
        const double value = legendre(problem->polar, cosine, &slope);
        cosine -= value / slope;
    }

    const double sine_squared = (1 - cosine) * (1 + cosine);
    const double azimuth = M_PI / 2 * (index % around + 0.5) / around;
    return (struct direction){
        {sqrt(sine_squared) * cos(azimuth), sqrt(sine_squared) * sin(azimuth), cosine},
        2 / (sine_squared * slope * slope) / around};
}
