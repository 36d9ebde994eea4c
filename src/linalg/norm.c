/*
 * Each tile is measured where it lives. The results for a run of lines meet on one rank, in a tree
 * that follows from the tiles alone, so the bits are the same for any number of ranks.
 */
#include "linalg/norm.h"

#include "linalg/arguments.h"
#include "linalg/operand.h"

struct survey {
    struct operand A; /* turned so that its columns are the lines, and a Hermitian half is lower */
    sluice_part part;
    struct cuts line_cuts, cross_cuts;
    struct measure_op op;
    sluice_data *measures; /* a row of tiles for each run of lines, and a column for each across */
};

/* The piece is the `across`th of the `run`th run of lines. */
static void measure_piece(const struct survey *survey, struct piece rows, struct piece cols,
                          int64_t across, int64_t run)
{
    const struct patch patch = patch_to_read(&survey->A, rows, cols);
    struct measure_op op = survey->op;
    op.part = across == run ? op.part : SLUICE_FULL;
    op.region = patch.region;

    const bool has_mirror = op.is_hermitian && !op.part;
    const bool swaps = has_mirror && patch.is_transposed;
    const sluice_arg outputs[] = {SLUICE_WRITE(survey->measures, run, across),
                                  SLUICE_WRITE(survey->measures, across, run)};
    const sluice_arg args[] = {SLUICE_VALUE(op), SLUICE_AT(patch.data, patch.i, patch.j),
                               patch_arg(patch), outputs[swaps], outputs[!swaps]};
    sluice_submit_args(patch.data->flow, &tile_measure, args, COUNT_OF(args) - !has_mirror);
}

/* A Hermitian matrix's earlier lines have measured their share of these. */
static void measure_run(const struct survey *survey, struct piece cols, int64_t run)
{
    int64_t across = 0;
    int64_t end = 0;
    for_each_piece (rows, &survey->cross_cuts, all_of(survey->A.rows)) {
        if (part_meets(survey->part, rows, cols)) {
            measure_piece(survey, rows, cols, across, run);
            end = across + 1;
        }
        across++;
    }
    sluice_reduce(survey->measures->flow, measure_merger(survey->op.measure),
                  sluice_tiles(survey->measures, run, run + 1, 0, end));
}

static sluice_status create_measures(sluice_flow *flow, struct survey *survey)
{
    sluice_matrix_spec spec = {
        .type = SLUICE_F64, .tile_rows = 1, .tile_cols = 1, .grid_cols = 1, .prefer_cores = true};
    int64_t runs = 0;
    for_each_piece (cols, &survey->line_cuts, all_of(survey->A.cols)) {
        runs++;
        spec.tile_rows = max64(spec.tile_rows, length_of(cols));
    }
    for_each_piece (rows, &survey->cross_cuts, all_of(survey->A.rows))
        spec.cols++;
    spec.rows = max64(runs, 1) * spec.tile_rows;
    spec.cols = max64(spec.cols, 1);
    return sluice_matrix_create(flow, &spec, &survey->measures);
}

sluice_data *measure_lines(sluice_flow *flow, sluice_block A, struct measure_op op)
{
    const bool turns = op.by_rows || (op.is_hermitian && op.part == SLUICE_UPPER);
    struct survey survey = {
        .A = operand_of(sluice_with_op(turns ? SLUICE_TRANSPOSE : SLUICE_AS_IS, A)),
        .part = turns ? part_transposed(op.part) : op.part,
        .op = op};
    /* A triangle is cut alike both ways, so that its diagonal runs through squares. */
    survey.line_cuts = (struct cuts){{&survey.A.cols, op.part ? &survey.A.rows : NULL}};
    survey.cross_cuts = (struct cuts){{&survey.A.rows, op.part ? &survey.A.cols : NULL}};
    if (create_measures(flow, &survey))
        return NULL;

    int64_t run = 0;
    for_each_piece (cols, &survey.line_cuts, all_of(survey.A.cols))
        measure_run(&survey, cols, run++);
    return survey.measures;
}

sluice_status measure_total(sluice_flow *flow, sluice_data *measures, enum measure measure,
                            double *total)
{
    if (!measures)
        return sluice_wait(flow);
    const sluice_block column = sluice_block_at(measures, 0, 0, matrix_of(measures)->spec.rows, 1);
    sluice_data *result = measure_lines(flow, column, (struct measure_op){.measure = measure});
    sluice_data_destroy(measures);

    double value = 0;
    const sluice_status status =
        result ? sluice_read(flow, result, 0, 0, &value, sizeof value) : sluice_wait(flow);
    sluice_data_destroy(result);
    if (!status)
        *total = value;
    return status;
}

static sluice_status check_norm(sluice_flow *flow, sluice_norm_kind kind, sluice_part part,
                                sluice_block A)
{
    if ((unsigned)kind > SLUICE_NORM_FROBENIUS)
        return sluice_fail(SLUICE_EINVAL, "the kind must be one such as SLUICE_NORM_ONE");
    if ((unsigned)part > SLUICE_UPPER)
        return sluice_fail(SLUICE_EINVAL, "the part must be SLUICE_FULL, _LOWER or _UPPER");
    if (check_arguments(flow, &(struct argument){"A", A, part}, 1))
        return SLUICE_EINVAL;
    if (part && A.rows != A.cols)
        return sluice_fail(SLUICE_EINVAL, "a Hermitian A must be square");
    return SLUICE_OK;
}

sluice_status sluice_norm(sluice_flow *flow, sluice_norm_kind kind, sluice_part part,
                          sluice_block A, double *norm)
{
    if (check_norm(flow, kind, part, A)) {
        refuse_call(flow, "sluice_norm");
        return sluice_wait(flow);
    }
    const enum measure total = kind == SLUICE_NORM_FROBENIUS ? MEASURE_LENGTH : MEASURE_LARGEST;
    const bool sums = kind == SLUICE_NORM_ONE || kind == SLUICE_NORM_INFINITY;
    const struct measure_op op = {
        .measure = sums ? MEASURE_SUM : total,
        .by_rows = sums && !part && (kind == SLUICE_NORM_INFINITY) == (A.op == SLUICE_AS_IS),
        .is_hermitian = part != SLUICE_FULL,
        .part = part};
    return measure_total(flow, measure_lines(flow, A, op), total, norm);
}
