#include "transport/random_problem.h"

#include "base/random.h"

enum { FUEL, ABSORBER, VOID, MOST_SIDE = 6 };

static void make_material(struct random_problem *made, int index, uint64_t *seed)
{
    const int groups = made->problem.groups;
    const bool is_eigenvalue = made->problem.mode == MODE_EIGENVALUE;
    const bool fissions = index == FUEL && (is_eigenvalue || random_below(seed, 2));
    struct material *material = &made->materials[index];
    *material = (struct material){.total = made->values[index].total,
                                  .source = made->values[index].source,
                                  .nu_fission = made->values[index].nu_fission,
                                  .chi = made->values[index].chi,
                                  .scatter = made->values[index].scatter};
    for (int group = 0; index != VOID && group < groups; group++) {
        const double total = 0.3 + random_unit(seed) * (made->problem.fixup && index ? 8 : 1);
        material->total[group] = total;
        material->source[group] = index == FUEL && !is_eigenvalue ? 0.1 + random_unit(seed) : 0;
        material->nu_fission[group] = fissions ? total * (0.1 + 0.1 * random_unit(seed)) : 0;
        material->chi[group] = fissions ? 2.0 * (group + 1) / groups / (groups + 1) : 0;
        for (int to = 0; to < groups; to++)
            material->scatter[group * groups + to] = 0.6 * total * random_unit(seed) / groups;
    }
}

static void make_regions(struct random_problem *made, uint64_t *seed)
{
    const int materials[RANDOM_REGIONS] = {FUEL, ABSORBER, VOID, FUEL};
    for (int index = 0; index < RANDOM_REGIONS; index++) {
        struct region *region = &made->regions[index];
        region->material = materials[index];
        for (int axis = 0; axis < AXES; axis++) {
            const int cells = (int)made->problem.cells[axis];
            const int first = random_below(seed, cells);
            const int length = 1 + random_below(seed, (cells - first + 1) / 2);
            region->first[axis] = index ? first : 0;
            region->end[axis] = index ? first + length : cells;
        }
    }
}

void random_problem_make(uint64_t seed, struct random_problem *out)
{
    *out = (struct random_problem){.problem = {.mode = (enum mode)(seed % 3),
                                               .material_count = RANDOM_MATERIALS,
                                               .materials = out->materials,
                                               .region_count = RANDOM_REGIONS,
                                               .regions = out->regions,
                                               .tolerance = 1e-12,
                                               .max_iterations = 1000,
                                               .steps = 3,
                                               .dt = 0.7,
                                               .speed = out->speed}};
    struct problem *problem = &out->problem;
    problem->groups = 1 + random_below(&seed, RANDOM_GROUPS);
    problem->polar = 2 + 2 * random_below(&seed, 3);
    problem->azimuthal = 4 + 4 * random_below(&seed, 3);
    problem->history = random_below(&seed, 2) ? 30 : 5 + random_below(&seed, 8);
    problem->fixup = !random_below(&seed, 4);
    for (int axis = 0; axis < AXES; axis++) {
        const bool is_infinite = !random_below(&seed, 5);
        problem->cells[axis] = is_infinite ? 1 : 1 + random_below(&seed, MOST_SIDE);
        problem->size[axis] = (double)problem->cells[axis] * (0.3 + random_unit(&seed));
        for (int end = LOW; end <= HIGH; end++)
            problem->reflects[axis][end] = is_infinite || !random_below(&seed, 3);
    }
    for (int group = 0; group < problem->groups; group++)
        out->speed[group] = 0.5 + 3 * random_unit(&seed);
    for (int index = 0; index < RANDOM_MATERIALS; index++)
        make_material(out, index, &seed);
    make_regions(out, &seed);
}
