/*
 * What rank 0 pays to submit tasks that belong to rank 1 and touch only its tiles. Each has the
 * arguments of an update in Cholesky: two inputs, an output, a value, a priority and a cost.
 */
#include "support/child.h"
#include "support/ours.h"
#include "support/program.h"
#include "tasks/graph.h"

#include <inttypes.h>

static sluice_status add_product(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const int64_t *left = tiles[0].data, *right = tiles[1].data;
    *(int64_t *)tiles[2].data += *(const int64_t *)value + *left * *right;
    return SLUICE_OK;
}

/* Rank 1 owns the odd columns. The first stays zero, and each task adds 1 to a later tile. */
static int64_t submit_updates(sluice_flow *flow, sluice_data *A, int64_t tiles)
{
    static const sluice_kernel kernel = {.name = "add", .cpu = add_product};
    const int64_t one = 1;
    int64_t count = 0;
    for (int64_t k = 0; k < tiles; k++)
        for (int64_t j = 3; j < tiles; j += 2)
            for (int64_t i = j; i < tiles; i++, count++)
                sluice_submit(flow, &kernel, SLUICE_READ(A, i, 1), SLUICE_READ(A, j, 1),
                              SLUICE_UPDATE(A, i, j), SLUICE_VALUE(one), SLUICE_PRIORITY(j == 3),
                              SLUICE_COST(2));
    return count;
}

static void check_sums(sluice_flow *flow, sluice_data *A, int64_t tiles, int64_t wanted)
{
    for (int64_t j = 3; j < tiles; j += 2) {
        int64_t sum = 0;
        check(sluice_read(flow, A, tiles - 1, j, &sum, sizeof sum));
        if (sum != wanted)
            die("a tile in column %" PRId64 " had %" PRId64 " updates, not %" PRId64, j, sum,
                wanted);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        die("usage: bench_two_ranks %s TILES", argv[0]);
    const int64_t asked = parse_count("TILES", argv[1], MAX_TILES), tiles = asked < 4 ? 4 : asked;
    sluice_flow *flow = NULL;
    check(sluice_flow_join((const char *const[]){"threads=1", "gpus=0", NULL}, &flow));
    if (sluice_flow_ranks(flow) != 2)
        die("it needs two ranks: start it with bench_two_ranks");

    const sluice_matrix_spec spec = {.type = SLUICE_I64,
                                     .part = SLUICE_LOWER,
                                     .rows = tiles,
                                     .cols = tiles,
                                     .tile_rows = 1,
                                     .tile_cols = 1,
                                     .grid_rows = 1,
                                     .grid_cols = 2};
    sluice_data *A = NULL;
    check(sluice_matrix_create(flow, &spec, &A));
    load_tiles(flow, A);                /* rank 0 has records to look through: its own tiles, */
    for (int64_t i = 1; i < tiles; i++) /* and copies of a panel */
        sluice_submit(flow, &empty_kernel, SLUICE_UPDATE(A, i, 0), SLUICE_READ(A, i, 1));
    submit_updates(flow, A, tiles);
    check(sluice_wait(flow));

    const double start = now();
    const int64_t count = submit_updates(flow, A, tiles);
    const double seconds = now() - start;
    check(sluice_wait(flow));

    check_sums(flow, A, tiles, 2 * tiles);
    if (sluice_flow_rank(flow) == 0)
        child_report("ns_per_task", 1e9 * seconds / (double)count);
    check(sluice_flow_destroy(flow));
    return 0;
}
