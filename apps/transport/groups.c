#include "groups.h"

/* So small a share of the total is only the rounding of a row's sum. */
#define ROUNDING 1e-14

double absorption_of(const struct material *material, int groups, int group)
{
    double absorption = material->total[group];
    for (int to = 0; to < groups; to++)
        absorption -= material->scatter[(int64_t)group * groups + to];
    return absorption;
}

double emission_of(const struct material *material, int groups, int group)
{
    double all_chi = 0;
    for (int to = 0; to < groups; to++)
        all_chi += material->chi[to];
    return all_chi * material->nu_fission[group];
}

double time_rate_of(const struct problem *problem, int group)
{
    return problem->mode == MODE_TIME ? 1 / (problem->speed[group] * problem->dt) : 0;
}

typedef bool group_test(const struct problem *problem, const struct material *material, int group);

static bool gets_fission(const struct problem *problem, const struct material *material, int group)
{
    (void)problem;
    return material->chi[group] > 0;
}

static bool fissions(const struct problem *problem, const struct material *material, int group)
{
    (void)problem;
    return material->nu_fission[group] > 0;
}

static bool absorbs(const struct problem *problem, const struct material *material, int group)
{
    return absorption_of(material, problem->groups, group) > ROUNDING * material->total[group];
}

static bool multiplies(const struct problem *problem, const struct material *material, int group)
{
    return absorption_of(material, problem->groups, group) < -ROUNDING * material->total[group];
}

static bool may_grow(const struct problem *problem, const struct material *material, int group)
{
    return emission_of(material, problem->groups, group) >=
           absorption_of(material, problem->groups, group) + time_rate_of(problem, group);
}

static bool in_some_material(const struct problem *problem, group_test *test, int group)
{
    for (int index = 0; index < problem->material_count; index++)
        if (test(problem, &problem->materials[index], group))
            return true;
    return false;
}

static bool in_some_group(const struct problem *problem, group_test *test)
{
    for (int group = 0; group < problem->groups; group++)
        if (in_some_material(problem, test, group))
            return true;
    return false;
}

static bool scatters(const struct problem *problem, int64_t from, int64_t to)
{
    for (int index = 0; index < problem->material_count; index++)
        if (problem->materials[index].scatter[from * problem->groups + to] > 0)
            return true;
    return false;
}

/* Mark the groups that pass the test, and all that scattering leads to from them, or back from. */
static void follow_scattering(const struct problem *problem, group_test *test, bool backwards,
                              bool is_marked[MOST_GROUPS])
{
    int pending[MOST_GROUPS];
    int count = 0;
    for (int group = 0; group < problem->groups; group++) {
        is_marked[group] = in_some_material(problem, test, group);
        if (is_marked[group])
            pending[count++] = group;
    }
    while (count) {
        const int group = pending[--count];
        for (int other = 0; other < problem->groups; other++) {
            if (!is_marked[other] &&
                (backwards ? scatters(problem, other, group) : scatters(problem, group, other))) {
                is_marked[other] = true;
                pending[count++] = other;
            }
        }
    }
}

bool groups_have_chain(const struct problem *problem)
{
    bool is_reached[MOST_GROUPS] = {false};
    follow_scattering(problem, gets_fission, false, is_reached);
    for (int group = 0; group < problem->groups; group++)
        if (is_reached[group] && in_some_material(problem, fissions, group))
            return true;
    return false;
}

bool groups_multiply_by_scattering(const struct problem *problem)
{
    return in_some_group(problem, multiplies);
}

bool groups_all_decay(const struct problem *problem)
{
    return !in_some_group(problem, may_grow);
}

int groups_find_trap(const struct problem *problem)
{
    if (problem->mode == MODE_TIME || !problem_is_closed(problem))
        return -1;
    bool drains[MOST_GROUPS] = {false};
    follow_scattering(problem, absorbs, true, drains);
    for (int group = 0; group < problem->groups; group++)
        if (!drains[group])
            return group;
    return -1;
}
