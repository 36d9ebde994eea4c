/* Transport problems: what is accepted must be fit for the solver. */
#include "fuzz/targets.h"

#include "transport/problem.h"

static bool holds(const struct region *region, const int64_t cell[AXES])
{
    for (int axis = 0; axis < AXES; axis++)
        if (cell[axis] < region->first[axis] || cell[axis] >= region->end[axis])
            return false;
    return true;
}

static void check_regions(const struct problem *problem)
{
    for (int r = 0; r < problem->region_count; r++) {
        const struct region *region = &problem->regions[r];
        promise(region->material >= 0 && region->material < problem->material_count);
        for (int axis = 0; axis < AXES; axis++)
            promise(region->first[axis] >= 0 && region->first[axis] < region->end[axis] &&
                    region->end[axis] <= problem->cells[axis]);
    }

    enum { MOST_SAMPLES = 64 };
    const int64_t *along = problem->cells, cells = problem_cell_count(problem);
    for (int64_t k = cells - 1; k >= 0; k -= 1 + cells / MOST_SAMPLES) {
        const int64_t cell[] = {k % along[0], k / along[0] % along[1], k / along[0] / along[1]};
        int r = 0;
        while (r < problem->region_count && !holds(&problem->regions[r], cell))
            r++;
        promise(r < problem->region_count);
    }
}

bool fuzz_problem(char *bytes, size_t size)
{
    (void)size;
    struct problem *problem = NULL;
    const sluice_status status = problem_parse(bytes, "input", &problem);
    if (status) {
        promise(status == SLUICE_EINPUT && !problem);
        promise(strncmp(sluice_error_message(), "input: ", 7) == 0);
        return false;
    }
    promise(problem->groups >= 1 && problem->groups <= MOST_GROUPS);
    promise(problem->polar % 2 == 0 && problem->azimuthal % 4 == 0 && problem->tolerance > 0);
    promise((problem->mode == MODE_TIME) == (problem->speed != NULL));
    for (int m = 0; m < problem->material_count; m++)
        for (int g = 0; g < problem->groups; g++)
            promise(problem->materials[m].total[g] >= 0 && problem->materials[m].total[g] <= 1e30);
    check_regions(problem);
    problem_destroy(problem);
    return true;
}
