/* A solver's life, and what it tells of itself. */
#include "gpu.h"
#include "journal.h"

#include <stdlib.h>

sluice_status solver_create(sluice_flow *flow, const struct problem *problem,
                            const struct solver_options *options, struct solver **out)
{
    *out = NULL;
    struct solver *solver = calloc(1, sizeof *solver);
    if (solver) {
        solver->flow = flow;
        solver->problem = problem;
        solver->options = *options;
        journal_open(solver);
    } else {
        sluice_flow_fail(flow, SLUICE_ENOMEM, "no memory for the solver");
    }
    sluice_status status = sluice_wait(flow);
    if (status || !solver) {
        if (solver)
            journal_close(solver);
        free(solver);
        return status;
    }

    sluice_module *module = NULL;
    status = solver_partition(solver);
    if (!status)
        status = gpu_load_kernels(flow, &module);
    solver->largest.module = module;
    if (!status)
        status = solver_create_data(solver);
    if (status)
        solver_destroy(solver);
    else
        *out = solver;
    return status;
}

void solver_destroy(struct solver *solver)
{
    if (!solver)
        return;
    solver_destroy_data(solver);
    sluice_wait(solver->flow); /* the solver is the context of its data */
    journal_close(solver);
    free(solver);
}

const struct solver_shape *solver_describe(const struct solver *solver)
{
    return &solver->shape;
}

sluice_data *solver_flux(const struct solver *solver)
{
    return solver->result->flux;
}

struct box solver_box(const struct solver *solver, int64_t block)
{
    return grid_problem_box(&solver->grid, block);
}
