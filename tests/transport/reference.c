#include "transport/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SWEEPS = 20000 };

/* The positive Gauss-Legendre points and their weights (Abramowitz and Stegun, table 25.4). */
static const double gauss[3][3][2] = {
    {{0.577350269189626, 1}},
    {{0.339981043584856, 0.652145154862546}, {0.861136311594053, 0.347854845137454}},
    {{0.238619186083197, 0.467913934572691},
     {0.661209386466265, 0.360761573048139},
     {0.932469514203152, 0.171324492379170}}};

struct plain {
    const struct problem *problem;
    int64_t cells, fluxes, in_octant;
    int *materials;
    double *flux, *next, *emission;
    double *angular, *before; /* [ray][cell], where a ray is (group, direction, octant) */
    double *faces;            /* [ray][cell][axis]: what flows out */
    double k;
};

static double *zeros(int64_t count)
{
    double *values = calloc((size_t)count, sizeof *values);
    if (!values)
        abort();
    return values;
}

static const struct material *material_at(const struct plain *plain, int64_t cell)
{
    return &plain->problem->materials[plain->materials[cell]];
}

static int64_t coordinate(const struct problem *problem, int64_t cell, int axis)
{
    for (int lower = 0; lower < axis; lower++)
        cell /= problem->cells[lower];
    return cell % problem->cells[axis];
}

static void paint(struct plain *plain)
{
    const struct problem *problem = plain->problem;
    for (int64_t cell = 0; cell < plain->cells; cell++) {
        for (const struct region *r = problem->regions;
             r < problem->regions + problem->region_count; r++) {
            bool is_inside = true;
            for (int axis = 0; axis < AXES; axis++)
                is_inside &= coordinate(problem, cell, axis) >= r->first[axis] &&
                             coordinate(problem, cell, axis) < r->end[axis];
            plain->materials[cell] = is_inside ? r->material : plain->materials[cell];
        }
    }
}

static void emit(struct plain *plain)
{
    const int64_t groups = plain->problem->groups;
    for (int64_t at = 0; at < plain->fluxes; at++) {
        const int64_t cell = at % plain->cells;
        const int64_t to = at / plain->cells;
        const struct material *m = material_at(plain, cell);
        plain->emission[at] = m->source[to];
        for (int64_t from = 0; from < groups; from++)
            plain->emission[at] +=
                (m->scatter[from * groups + to] + m->chi[to] * m->nu_fission[from] / plain->k) *
                plain->flux[from * plain->cells + cell];
    }
}

/* With the fix-up, each round closes the faces whose outflow was negative. */
static double balance_cell(double gain, double loss, const double k[AXES], const double in[AXES],
                           double out[AXES], bool fixup)
{
    bool closed[AXES] = {false};
    double flux = 0;
    for (int round = 0; round <= AXES; round++) {
        double top = gain;
        double bottom = loss;
        for (int axis = 0; axis < AXES; axis++) {
            top += closed[axis] ? k[axis] * in[axis] / 2 : k[axis] * in[axis];
            bottom += closed[axis] ? 0 : k[axis];
        }
        flux = top / bottom;
        for (int axis = 0; axis < AXES; axis++) {
            out[axis] = closed[axis] ? 0 : 2 * flux - in[axis];
            closed[axis] |= fixup && out[axis] < 0;
        }
    }
    return flux;
}

static void sweep_ray(struct plain *plain, int64_t ray)
{
    const struct problem *p = plain->problem;
    const int64_t direction = ray / 8 % plain->in_octant;
    const int64_t group = ray / 8 / plain->in_octant;
    const int64_t around = p->azimuthal / 4;
    const double *point = gauss[p->polar / 2 - 1][direction / around];
    const double azimuth = ((double)(direction % around) + 0.5) * 2 * M_PI / p->azimuthal;
    const double sine = sqrt(1 - point[0] * point[0]);
    const double cosines[AXES] = {sine * cos(azimuth), sine * sin(azimuth), point[0]};
    const double rate = p->mode == MODE_TIME ? 1 / (p->speed[group] * p->dt) : 0;
    const int64_t strides[AXES] = {1, p->cells[0], p->cells[0] * p->cells[1]};

    for (int64_t visit = 0; visit < plain->cells; visit++) {
        int64_t cell = 0;
        for (int axis = 0; axis < AXES; axis++) {
            const int64_t step = coordinate(p, visit, axis);
            cell += strides[axis] * (ray >> axis & 1 ? p->cells[axis] - 1 - step : step);
        }
        double k[AXES] = {0};
        double in[AXES] = {0};
        for (int axis = 0; axis < AXES; axis++) {
            const bool is_down = ray >> axis & 1;
            const int64_t upstream = cell + (is_down ? strides[axis] : -strides[axis]);
            if (problem_is_infinite(p, axis))
                continue;
            k[axis] = 2 * cosines[axis] * (double)p->cells[axis] / p->size[axis];
            if (coordinate(p, visit, axis))
                in[axis] = plain->faces[(ray * plain->cells + upstream) * AXES + axis];
            else if (p->reflects[axis][is_down ? HIGH : LOW])
                in[axis] = plain->faces[((ray ^ 1 << axis) * plain->cells + cell) * AXES + axis];
        }
        const int64_t at = ray * plain->cells + cell;
        const double gain = plain->emission[group * plain->cells + cell] + rate * plain->before[at];
        plain->angular[at] = balance_cell(gain, material_at(plain, cell)->total[group] + rate, k,
                                          in, &plain->faces[at * AXES], p->fixup);
        plain->next[group * plain->cells + cell] +=
            point[1] / 2 / p->azimuthal * plain->angular[at];
    }
}

static double production(const struct plain *plain, const double *flux)
{
    const struct problem *p = plain->problem;
    double sum = 0;
    for (int64_t at = 0; at < plain->fluxes; at++)
        sum += material_at(plain, at % plain->cells)->nu_fission[at / plain->cells] * flux[at];
    return sum * p->size[0] * p->size[1] * p->size[2] / (double)plain->cells;
}

static void converge(struct plain *plain)
{
    const struct problem *problem = plain->problem;
    for (int sweep = 0, still = 0; still < 3; sweep++) {
        if (sweep == MOST_SWEEPS)
            abort();
        emit(plain);
        memset(plain->next, 0, (size_t)plain->fluxes * sizeof *plain->next);
        for (int64_t ray = 0; ray < 8 * plain->in_octant * problem->groups; ray++)
            sweep_ray(plain, ray);
        if (problem->mode == MODE_EIGENVALUE)
            plain->k *= production(plain, plain->next) / production(plain, plain->flux);

        double change = 0;
        double largest = 0;
        for (int64_t at = 0; at < plain->fluxes; at++) {
            change = fmax(change, fabs(plain->next[at] - plain->flux[at]));
            largest = fmax(largest, fabs(plain->next[at]));
            plain->flux[at] = plain->next[at];
        }
        still = change <= 1e-13 * largest ? still + 1 : 0;
    }
}

double *reference_solve(const struct problem *problem, double *k)
{
    struct plain plain = {.problem = problem,
                          .cells = problem_cell_count(problem),
                          .fluxes = problem_cell_count(problem) * problem->groups,
                          .in_octant = problem->polar * problem->azimuthal / 8,
                          .k = 1};
    const int64_t unknowns = plain.fluxes * plain.in_octant * 8;
    double *all = zeros(3 * plain.fluxes + (2 + AXES) * unknowns);
    plain.flux = all;
    plain.next = plain.flux + plain.fluxes;
    plain.emission = plain.next + plain.fluxes;
    plain.angular = plain.emission + plain.fluxes;
    plain.before = plain.angular + unknowns;
    plain.faces = plain.before + unknowns;
    plain.materials = (int *)zeros(plain.cells);
    paint(&plain);

    for (int64_t at = 0; at < plain.fluxes; at++)
        plain.flux[at] = 1;
    for (int64_t step = 0; step < (problem->mode == MODE_TIME ? problem->steps : 1); step++) {
        converge(&plain);
        memcpy(plain.before, plain.angular, (size_t)unknowns * sizeof *all);
    }
    const double scale = problem->mode == MODE_EIGENVALUE ? production(&plain, plain.flux) : 1;
    for (int64_t at = 0; at < plain.fluxes; at++)
        plain.flux[at] /= scale;
    free(plain.materials);
    *k = plain.k;
    return all;
}
