/* The solver's data. Column b of each matrix belongs to block b. */
#ifndef TRANSPORT_STATE_H
#define TRANSPORT_STATE_H

#include "cuts.h"
#include "tasks.h"

#include <sluice/matrix.h>

/* What the iteration solves for. */
struct iterate {
    sluice_data *flux;
    sluice_data *lagged[AXES]; /* inflows, with a row for each stage; NULL if there are none */
};

struct solver {
    sluice_flow *flow;
    const struct problem *problem;
    struct solver_options options;
    struct solver_shape shape;
    struct resources resources;
    struct grid grid;
    struct batches batches;
    struct block largest;
    int64_t first_block, end_block;   /* of this rank */
    struct spot near_first, near_end; /* around those blocks, and their neighbours */
    int parts;                        /* of a GPU's sums */

    sluice_data *tables; /* a column for each rank, so that none has to send it */
    sluice_data *materials, *emission, *sums;
    sluice_data *outflow, *angular;      /* a row for each stage */
    sluice_data *scratch, *partial_sums; /* only with GPUs */
    int64_t face_starts[AXES];           /* in a tile of outflow */
    sluice_layout *faces[AXES];

    struct iterate guess;
    struct iterate start; /* in a time step, what the sources alone give */
    struct iterate ones;
    struct iterate images[MOST_HISTORY], residuals[MOST_HISTORY]; /* of the last guesses */
    struct iterate *result;
    int64_t plain_sweeps;
    struct journal *journal; /* NULL without a checkpoint */
};

/* A stage is one batch of one octant. */
static inline int64_t stage_count(const struct solver *solver)
{
    return (int64_t)grid_octants(&solver->grid) * solver->batches.count;
}

static inline int stage_octant(const struct solver *solver, int64_t stage)
{
    return (int)(stage / solver->batches.count);
}

static inline int stage_first_slot(const struct solver *solver, int64_t stage)
{
    return (int)(stage % solver->batches.count) * solver->batches.slots;
}

static inline int stage_slots(const struct solver *solver, int64_t stage)
{
    const struct tables *tables = &solver->largest.tables;
    return (int)least_of(solver->batches.slots,
                         tables->groups * tables->packs - stage_first_slot(solver, stage));
}

/* The values of a batch, for each cell of a block or a face. */
static inline int64_t batch_lanes(const struct solver *solver)
{
    return (int64_t)solver->batches.slots * LANES;
}

/* With no pointers yet. */
static inline struct block block_at(const struct solver *solver, struct spot spot)
{
    const struct box box = grid_box(&solver->grid, spot);
    struct block block = solver->largest;
    for (int axis = 0; axis < AXES; axis++)
        block.sides[axis] = (int)box.cells[axis];
    return block;
}

/* `block` lies in the job's work. */
static inline void job_add_block(struct job *job, const struct solver *solver, int64_t number,
                                 const struct block *block)
{
    job_add(job, SLUICE_READ(solver->tables, 0, grid_owner(&solver->grid, number)),
            &block->tables.data, 0);
    job_add(job, SLUICE_READ(solver->materials, 0, number), &block->materials, 0);
}

static inline void job_submit_at(struct job *job, const struct solver *solver, int64_t block,
                                 double flops)
{
    job_submit(job, solver->flow, SLUICE_AT(solver->materials, 0, block), flops);
}

static inline void discard_tile(const struct solver *solver, sluice_data *data, int64_t row,
                                int64_t block)
{
    sluice_discard(solver->flow, sluice_tiles(data, row, row + 1, block, block + 1));
}

/* After a rank's tasks on its own blocks alone, of which no block has more than `most`. */
static inline void skip_other_blocks(const struct solver *solver, int64_t most, int64_t submitted)
{
    sluice_skip(solver->flow, most * grid_block_count(&solver->grid) - submitted);
}

/* The steps of solver_create(). The first fills in all but the data. */
sluice_status solver_partition(struct solver *solver);
sluice_status solver_create_data(struct solver *solver);
void solver_destroy_data(struct solver *solver);

/* Both are a sluice_fill, whose context is the solver. */
sluice_status fill_tables(void *context, const sluice_tile *tile);
sluice_status fill_materials(void *context, const sluice_tile *tile);

#endif
