/* Sweeps, as a serial loop over octants, batches and blocks. Wavefronts follow from the faces. */
#include "sweep.h"

#include "journal.h"

/* A block's turn is its sweep, and a copy of each lagged face. */
enum { TURN_SUBMITS = 1 + AXES };

/*
 * Diamond difference hardly damps a zigzag in the faces, and between two mirrors it circles for
 * ever. So a lagged mirror moves only this part of the way from its inflow to the new outflow.
 */
#define MIRROR_STEP 0.3

struct turn {
    const struct solver *solver;
    const struct pass *pass;
    int64_t stage, block;
    int octant;
    struct spot spot;
};

double sweep_flops(const struct solver *solver, bool reads_angular)
{
    return 4 * solver->grid.dimensions + 3 + (reads_angular ? 2 : 0);
}

static void submit_emission(const struct solver *solver, const struct pass *pass, int64_t block)
{
    struct job job = {
        .work = {.kind = WORK_EMIT,
                 .emit = {.block = block_at(solver, grid_spot_of(&solver->grid, block)),
                          .source_factor = pass->source_factor,
                          .fission_factor = pass->fission_factor,
                          .clips = pass->fixup}}};
    const struct emit *emit = &job.work.emit;
    job_add_block(&job, solver, block, &emit->block);
    job_add(&job, SLUICE_READ(pass->guess->flux, 0, block), &emit->flux, 0);
    job_add(&job, SLUICE_WRITE(solver->emission, 0, block), &emit->emission, 0);
    job_add(&job, SLUICE_WRITE(pass->image->flux, 0, block), &emit->next, 0);
    if (pass->start)
        job_add(&job, SLUICE_READ(pass->start->flux, 0, block), &emit->start, 0);
    job_submit_at(&job, solver, block, 0);
}

static int64_t stage_beyond(const struct turn *turn, const struct link *link)
{
    return turn->stage + (int64_t)(link->octant - turn->octant) * turn->solver->batches.count;
}

/* The axis across which a block's outflow is read last in this sweep, or -1. */
static int last_reader(const struct grid *grid, struct spot spot, int octant)
{
    int last = -1;
    int last_octant = octant;
    for (int loop = 0; loop < AXES; loop++) {
        const int axis = grid->order[loop];
        if (axis >= grid->dimensions)
            continue;
        const struct link link = grid_link(grid, spot, octant, axis, DOWNSTREAM);
        if (link.kind == LINK_DIRECT && link.octant >= last_octant) {
            last = axis;
            last_octant = link.octant;
        }
    }
    return last;
}

static void add_inflow(struct job *job, const struct turn *turn, const struct link *from, int axis)
{
    const struct solver *solver = turn->solver;
    const void *field = &job->work.sweep.inflow[axis];
    const int64_t stage = stage_beyond(turn, from);
    const int64_t block = grid_block_at(&solver->grid, from->spot);
    /* Within one memory, a face is better read where it lies. */
    const bool leaves_rank =
        solver->grid.splits_domains && from->kind == LINK_DIRECT &&
        grid_owner(&solver->grid, block) != grid_owner(&solver->grid, turn->block);
    const bool may_travel = from->leaves_domain || leaves_rank ||
                            (block != turn->block && solver->resources.gpus > solver->grid.ranks);
    if (from->kind == LINK_LAGGED)
        job_add(job, SLUICE_READ(turn->pass->guess->lagged[axis], turn->stage, turn->block), field,
                0);
    else if (from->kind == LINK_DIRECT && may_travel)
        job_add(job, SLUICE_READ_FACE(solver->outflow, stage, block, solver->faces[axis]), field,
                0);
    else if (from->kind == LINK_DIRECT)
        job_add(job, SLUICE_READ(solver->outflow, stage, block), field, solver->face_starts[axis]);
}

static void add_angular(struct job *job, const struct turn *turn)
{
    const struct solver *solver = turn->solver;
    const struct pass *pass = turn->pass;
    const struct sweep *sweep = &job->work.sweep;
    if (pass->reads_angular && pass->writes_angular) {
        job_add(job, SLUICE_UPDATE(solver->angular, turn->stage, turn->block), &sweep->angular, 0);
        job_point(job, &sweep->before, 0);
    } else if (pass->writes_angular) {
        job_add(job, SLUICE_WRITE(solver->angular, turn->stage, turn->block), &sweep->angular, 0);
    } else if (pass->reads_angular) {
        job_add(job, SLUICE_READ(solver->angular, turn->stage, turn->block), &sweep->before, 0);
    }
    if (!pass->writes_angular && solver->scratch)
        job_add(job, SLUICE_WRITE(solver->scratch, 0, turn->block), &sweep->angular, 0);
}

static void add_term(struct job *job, sluice_arg tile, double factor)
{
    struct combine *sum = &job->work.combine;
    sum->factors[sum->count] = factor;
    job_add(job, tile, &sum->terms[sum->count++], 0);
}

/* Keep an outflow for the next sweep, on the rank that will read it. */
static void submit_lagged(const struct turn *turn, const struct link *to, int axis, int64_t length)
{
    const struct solver *solver = turn->solver;
    const struct pass *pass = turn->pass;
    const int64_t stage = stage_beyond(turn, to);
    const int64_t block = grid_block_at(&solver->grid, to->spot);
    const double step = to->leaves_domain ? 1 : MIRROR_STEP;
    struct job job = {.work = {.kind = WORK_COMBINE,
                               .combine = {.module = solver->largest.module, .length = length}}};
    job_add(&job, SLUICE_WRITE(pass->image->lagged[axis], stage, block), &job.work.combine.result,
            0);
    add_term(&job, SLUICE_READ_FACE(solver->outflow, turn->stage, turn->block, solver->faces[axis]),
             step);
    if (step < 1)
        add_term(&job, SLUICE_READ(pass->guess->lagged[axis], stage, block), 1 - step);
    if (pass->start)
        add_term(&job, SLUICE_READ(pass->start->lagged[axis], stage, block), 1);
    job_submit_at(&job, solver, block, 0);
}

/* Say what is dead, so that it is never stored, and what will not be needed for a whole sweep. */
static void end_turn(const struct turn *turn, const struct link from[AXES])
{
    const struct solver *solver = turn->solver;
    const struct grid *grid = &solver->grid;
    for (int axis = 0; axis < grid->dimensions; axis++)
        if (from[axis].kind == LINK_DIRECT &&
            last_reader(grid, from[axis].spot, from[axis].octant) == axis)
            discard_tile(solver, solver->outflow, stage_beyond(turn, &from[axis]),
                         grid_block_at(grid, from[axis].spot));
    if (last_reader(grid, turn->spot, turn->octant) < 0)
        discard_tile(solver, solver->outflow, turn->stage, turn->block);
    if (solver->scratch)
        discard_tile(solver, solver->scratch, 0, turn->block);
    if (turn->pass->reads_angular || turn->pass->writes_angular)
        sluice_retire(solver->flow, sluice_tiles(solver->angular, turn->stage, turn->stage + 1,
                                                 turn->block, turn->block + 1));
    if (turn->stage == stage_count(solver) - 1)
        discard_tile(solver, solver->emission, 0, turn->block);
}

/* Returns the number of submits. */
static int submit_turn(const struct turn *turn)
{
    const struct solver *solver = turn->solver;
    const struct grid *grid = &solver->grid;
    const int dimensions = grid->dimensions;
    struct job job = {.work = {.kind = WORK_SWEEP,
                               .sweep = {.block = block_at(solver, turn->spot),
                                         .first_slot = stage_first_slot(solver, turn->stage),
                                         .slots = stage_slots(solver, turn->stage),
                                         .fixup = turn->pass->fixup}}};
    struct sweep *sweep = &job.work.sweep;
    job_add(&job, SLUICE_UPDATE(turn->pass->image->flux, 0, turn->block), &sweep->flux, 0);
    job_add(&job, SLUICE_WRITE(solver->outflow, turn->stage, turn->block), &sweep->outflow[0], 0);
    for (int axis = 1; axis < dimensions; axis++)
        job_point(&job, &sweep->outflow[axis], solver->face_starts[axis]);
    job_add(&job, SLUICE_READ(solver->emission, 0, turn->block), &sweep->emission, 0);
    job_add_block(&job, solver, turn->block, &sweep->block);
    add_angular(&job, turn);

    struct link from[AXES] = {0};
    struct link to[AXES] = {0};
    for (int axis = 0; axis < dimensions; axis++) {
        from[axis] = grid_link(grid, turn->spot, turn->octant, axis, UPSTREAM);
        to[axis] = grid_link(grid, turn->spot, turn->octant, axis, DOWNSTREAM);
        sweep->runs_down[axis] = grid_runs_down(grid, turn->octant, axis);
        sweep->leaks[axis] = to[axis].kind == LINK_VACUUM;
        add_inflow(&job, turn, &from[axis], axis);
    }
    job_submit_at(&job, solver, turn->block,
                  (double)sweep_unknowns(sweep) * sweep_flops(solver, turn->pass->reads_angular));

    int submits = 1;
    for (int axis = 0; axis < dimensions; axis++) {
        if (to[axis].kind == LINK_LAGGED) {
            submit_lagged(turn, &to[axis], axis, sweep_face_length(sweep, axis));
            submits++;
        }
    }
    end_turn(turn, from);
    return submits;
}

/* A rank visits only its own blocks and their neighbours, and counts the turns of the others. */
static void submit_stage(const struct solver *solver, const struct pass *pass, int64_t stage)
{
    const struct grid *grid = &solver->grid;
    struct turn turn = {solver, pass, stage, .octant = stage_octant(solver, stage)};
    int64_t near[AXES];
    for (int axis = 0; axis < AXES; axis++)
        near[axis] = solver->near_end.at[axis] - solver->near_first.at[axis];

    int64_t counted = 0;
    for (int64_t visit = 0; visit < volume_of(near); visit++) {
        int64_t turns_before = 0;
        int64_t stride = 1;
        int64_t rest = visit;
        for (int loop = 0; loop < AXES; loop++) {
            const int axis = grid->order[loop];
            const int64_t blocks = grid_blocks_along(grid, axis);
            const bool runs_down = grid_runs_down(grid, turn.octant, axis);
            const int64_t step = rest % near[axis] + (runs_down ? blocks - solver->near_end.at[axis]
                                                                : solver->near_first.at[axis]);
            turn.spot.at[axis] = runs_down ? blocks - 1 - step : step;
            turns_before += step * stride;
            stride *= blocks;
            rest /= near[axis];
        }
        turn.block = grid_block_at(grid, turn.spot);
        sluice_skip(solver->flow, turns_before * TURN_SUBMITS - counted);
        counted = turns_before * TURN_SUBMITS + submit_turn(&turn);
    }
    skip_other_blocks(solver, TURN_SUBMITS, counted);
}

void sweep_submit(const struct solver *solver, const struct pass *pass)
{
    if (journal_replays(solver))
        return;
    for (int64_t block = solver->first_block; block < solver->end_block; block++)
        submit_emission(solver, pass, block);
    skip_other_blocks(solver, 1, solver->end_block - solver->first_block);
    for (int64_t stage = 0; stage < stage_count(solver); stage++)
        submit_stage(solver, pass, stage);
}
