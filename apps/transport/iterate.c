#include "iterate.h"

#include "journal.h"

#include <string.h>

enum { FLUX = -1 };

/* One tile of each iterate. */
struct piece {
    int axis; /* of a lagged face, or FLUX */
    int64_t row, block, length;
};

/* A combination or some products, of up to MOST_TERMS at a time. */
struct operation {
    void (*submit)(const struct solver *, const struct operation *, const struct piece *,
                   int first);
    const struct iterate *subject;
    const struct iterate *const *terms;
    const double *factors;
    int count;
};

static sluice_data *part_of(const struct iterate *iterate, const struct piece *piece)
{
    return piece->axis == FLUX ? iterate->flux : iterate->lagged[piece->axis];
}

static sluice_arg reading(const struct iterate *iterate, const struct piece *piece)
{
    return SLUICE_READ(part_of(iterate, piece), piece->row, piece->block);
}

/* These return the number of submits. */

static int64_t submit_piece(const struct solver *solver, const struct operation *operation,
                            const struct piece *piece)
{
    for (int first = 0; first < operation->count; first += MOST_TERMS)
        operation->submit(solver, operation, piece, first);
    return parts_of(operation->count, MOST_TERMS);
}

static int64_t submit_block(const struct solver *solver, const struct operation *operation,
                            int64_t number)
{
    const struct spot spot = grid_spot_of(&solver->grid, number);
    const struct block block = block_at(solver, spot);
    int64_t submits =
        submit_piece(solver, operation, &(struct piece){FLUX, 0, number, block_fluxes(&block)});
    for (int axis = 0; axis < AXES; axis++) {
        for (int64_t stage = 0; operation->subject->lagged[axis] && stage < stage_count(solver);
             stage++) {
            const int octant = stage_octant(solver, stage);
            const int64_t length = block_face(&block, axis) * stage_slots(solver, stage) * LANES;
            if (grid_link(&solver->grid, spot, octant, axis, UPSTREAM).kind == LINK_LAGGED)
                submits +=
                    submit_piece(solver, operation, &(struct piece){axis, stage, number, length});
        }
    }
    return submits;
}

static void submit_operation(const struct solver *solver, const struct operation *operation)
{
    if (journal_replays(solver))
        return;
    int64_t submits = 0;
    for (int64_t block = solver->first_block; block < solver->end_block; block++)
        submits += submit_block(solver, operation, block);
    skip_other_blocks(solver, (1 + AXES * stage_count(solver)) * operation->count, submits);
}

void iterate_discard(const struct solver *solver, const struct iterate *iterate)
{
    sluice_discard(solver->flow, sluice_all(iterate->flux));
    for (int axis = 0; axis < AXES; axis++)
        if (iterate->lagged[axis])
            sluice_discard(solver->flow, sluice_all(iterate->lagged[axis]));
}

static void submit_combination(const struct solver *solver, const struct operation *operation,
                               const struct piece *piece, int first)
{
    struct job job = {
        .work = {.kind = WORK_COMBINE,
                 .combine = {.module = solver->largest.module,
                             .length = piece->length,
                             .count = (int)least_of(MOST_TERMS, operation->count - first),
                             .keeps = first > 0}}};
    struct combine *combine = &job.work.combine;
    sluice_data *result = part_of(operation->subject, piece);
    job_add(&job,
            combine->keeps ? SLUICE_UPDATE(result, piece->row, piece->block)
                           : SLUICE_WRITE(result, piece->row, piece->block),
            &combine->result, 0);
    for (int term = 0; term < combine->count; term++) {
        combine->factors[term] = operation->factors[first + term];
        job_add(&job, reading(operation->terms[first + term], piece), &combine->terms[term], 0);
    }
    job_submit_at(&job, solver, piece->block, 0);
}

void iterate_combine(const struct solver *solver, const struct iterate *result, int count,
                     const struct iterate *const terms[], const double factors[])
{
    submit_operation(solver,
                     &(struct operation){submit_combination, result, terms, factors, count});
}

/* `summing` lies in the job's work. */
static void submit_summing(struct job *job, const struct solver *solver, int64_t block,
                           struct summing *summing)
{
    summing->parts = solver->parts;
    job_add(job, SLUICE_UPDATE(solver->sums, 0, block), &summing->sums, 0);
    if (solver->partial_sums)
        job_add(job, SLUICE_WRITE(solver->partial_sums, 0, block), &summing->partial, 0);
    job_submit_at(job, solver, block, 0);
    if (solver->partial_sums)
        discard_tile(solver, solver->partial_sums, 0, block);
}

static sluice_status read_sums(const struct solver *solver, int first, int count, double out[])
{
    if (journal_replays(solver))
        return journal_recall(solver, count, out);
    double sums[SUM_COUNT + MOST_HISTORY];
    sluice_reduce(solver->flow, &merge_sums, sluice_all(solver->sums));
    const sluice_status status = sluice_read(solver->flow, solver->sums, 0, 0, sums, sizeof sums);
    discard_tile(solver, solver->sums, 0, 0);
    if (status)
        return status;
    memcpy(out, sums + first, (size_t)count * sizeof *out);
    journal_record(solver, count, out);
    return SLUICE_OK;
}

static void submit_tally(const struct solver *solver, const struct iterate *iterate)
{
    for (int64_t block = solver->first_block; block < solver->end_block; block++) {
        struct job job = {
            .work = {.kind = WORK_TALLY,
                     .tally = {.block = block_at(solver, grid_spot_of(&solver->grid, block)),
                               .summing.count = SUM_COUNT}}};
        struct tally *tally = &job.work.tally;
        job_add_block(&job, solver, block, &tally->block);
        job_add(&job, SLUICE_READ(iterate->flux, 0, block), &tally->flux, 0);
        submit_summing(&job, solver, block, &tally->summing);
    }
    skip_other_blocks(solver, 1, solver->end_block - solver->first_block);
}

sluice_status iterate_tally(const struct solver *solver, const struct iterate *iterate,
                            double sums[SUM_COUNT])
{
    if (!journal_replays(solver))
        submit_tally(solver, iterate);
    return read_sums(solver, 0, SUM_COUNT, sums);
}

static void submit_products(const struct solver *solver, const struct operation *operation,
                            const struct piece *piece, int first)
{
    /* All directions of a face's cell together weigh as much as one scalar flux. */
    const double lanes = (double)grid_octants(&solver->grid) * solver->largest.tables.packs * LANES;
    struct job job = {
        .work = {.kind = WORK_PRODUCTS,
                 .products = {
                     .module = solver->largest.module,
                     .length = piece->length,
                     .weight = piece->axis == FLUX ? 1 : 1 / lanes,
                     .summing = {.first = SUM_COUNT + first,
                                 .count = (int)least_of(MOST_TERMS, operation->count - first)}}}};
    struct products *products = &job.work.products;
    job_add(&job, reading(operation->subject, piece), &products->vector, 0);
    for (int other = 0; other < products->summing.count; other++)
        job_add(&job, reading(operation->terms[first + other], piece), &products->others[other], 0);
    submit_summing(&job, solver, piece->block, &products->summing);
}

sluice_status iterate_products(const struct solver *solver, const struct iterate *iterate,
                               int count, const struct iterate *const others[], double products[])
{
    submit_operation(solver, &(struct operation){submit_products, iterate, others, NULL, count});
    return read_sums(solver, SUM_COUNT, count, products);
}
