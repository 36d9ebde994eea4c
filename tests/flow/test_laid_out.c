/* Matrices whose array has a layout. Random graphs check triangles, failures and faces of them. */
#include "base/number.h"
#include "sim/sim.h"
#include "support/expect.h"
#include "support/laid_out_check.h"
#include "support/layouts.h"
#include "support/test.h"

#include <sluice/sluice.h>

enum { N = 37, TILE = 8, SIDE = 6, PADDED = SIDE + 2 };

static sluice_status solve(sluice_flow *flow, void *test)
{
    return laid_out_check(flow, test);
}

static void linear_algebra_on_real_threads(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create((const char *[]){"threads=3", NULL}, &flow));
    assert_ok(laid_out_check(flow, &(struct laid_out_case){.n = N, .tile = TILE}));
    assert_ok(laid_out_check(flow, &(struct laid_out_case){.n = N, .tile = N}));
    assert_ok(sluice_flow_destroy(flow));
}

static void linear_algebra_on_ranks_and_beyond_the_budget(void **state)
{
    (void)state;
    for (int seed = 0; seed < 12; seed++) {
        struct sim_machine machine = sim_machine_of(1 + seed % 3 * 2, seed);
        struct laid_out_case test = {.n = N, .tile = TILE, .is_local = seed % 2};
        if (seed >= 6)
            machine.host_bytes = 12 * KIB;
        require(!sim_run(&machine, NULL, solve, &test, NULL), "seed %d: %s", seed,
                sluice_error_message());
    }
}

static sluice_status double_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    for (int64_t at = 0; at < tiles->rows * tiles->cols; at++)
        ((int32_t *)tiles->data)[at] *= 2;
    return SLUICE_OK;
}

static const sluice_kernel twice = {.name = "twice", .cpu = double_cpu, .cuda = double_cpu};

/* A column for each plane of the interior of a padded grid. */
static sluice_data *interior_of(sluice_flow *flow, int32_t grid[PADDED][PADDED][PADDED])
{
    sluice_layout *element = layout_of_runs(1, sizeof ***grid, 0);
    sluice_layout *interior = NULL;
    sluice_data *data = NULL;
    sluice_layout_box(3, (int64_t[]){PADDED, PADDED, PADDED}, (int64_t[]){SIDE, SIDE, SIDE},
                      (int64_t[]){1, 1, 1}, element, &interior);
    const sluice_matrix_spec spec = {.type = SLUICE_I32,
                                     .rows = SIDE * SIDE,
                                     .cols = SIDE,
                                     .tile_rows = SIDE * SIDE,
                                     .tile_cols = 1,
                                     .array = grid,
                                     .layout = interior};
    sluice_matrix_create(flow, &spec, &data);
    sluice_layout_destroy(interior);
    sluice_layout_destroy(element);
    return data;
}

static bool is_interior(int index)
{
    return index > 0 && index <= SIDE;
}

/* The caller's changes between waits count, and an array needs no scratch file. */
static sluice_status double_a_grid(sluice_flow *flow, void *context)
{
    enum { CELLS = PADDED * PADDED * PADDED };
    (void)context;
    int32_t grid[PADDED][PADDED][PADDED];
    int32_t *cells = (int32_t *)grid;
    sluice_data *data = interior_of(flow, grid);
    for (int round = 1; round <= 3; round++) {
        for (int at = 0; at < CELLS; at++)
            cells[at] = at + round;
        for (int plane = 0; plane < 2 * SIDE; plane++)
            sluice_submit(flow, &twice, SLUICE_UPDATE(data, 0, plane % SIDE));
        if (round == 3)
            sluice_data_destroy(data);
        EXPECT(count_after_wait(flow, SLUICE_PEAK_FILE_BYTES) == 0);
        for (int at = 0; at < CELLS; at++) {
            const bool is_inside = is_interior(at % PADDED) && is_interior(at / PADDED % PADDED) &&
                                   is_interior(at / PADDED / PADDED);
            EXPECT(cells[at] == (at + round) * (is_inside ? 4 : 1));
        }
    }
    return SLUICE_OK;
}

static void the_interior_of_a_padded_grid_streams_through_any_memory(void **state)
{
    (void)state;
    for (int seed = 0; seed < 6; seed++) {
        struct sim_machine machine = sim_machine_of(1, seed);
        machine.gpus = seed % 3;
        if (seed >= 3)
            machine.host_bytes = (machine.gpu_bytes = 256) + 512 * machine.gpus;
        assert_ok(sim_run(&machine, NULL, double_a_grid, NULL, NULL));
    }
}

static bool is_refused(sluice_flow *flow, sluice_matrix_spec spec, const char *part)
{
    sluice_data *data = NULL;
    sluice_layout *layout = layout_of_runs(6, 8, 16);
    spec.type = SLUICE_F64;
    spec.layout = layout;
    sluice_matrix_create(flow, &spec, &data);
    sluice_layout_destroy(layout);
    sluice_submit(flow, &twice, SLUICE_UPDATE(data, 0, 0));
    return wait_fails(flow, SLUICE_EINVAL, part);
}

static sluice_status create_bad_matrices(sluice_flow *flow, void *array)
{
    EXPECT(is_refused(flow, (sluice_matrix_spec){.rows = 2, .cols = 2, .array = array},
                      "its layout lists 48 bytes, but its array's 2 x 2 elements have 32"));
    EXPECT(is_refused(flow, (sluice_matrix_spec){.rows = 2, .cols = 3, .array = array, .ld = 4},
                      "ld stays 0"));
    EXPECT(is_refused(flow, (sluice_matrix_spec){.rows = 2, .cols = 3}, "a layout, but no array"));
    return SLUICE_OK;
}

static void a_layout_that_does_not_match_is_refused(void **state)
{
    (void)state;
    double array[12] = {0};
    const struct sim_machine machine = sim_machine_of(2, 1);
    assert_ok(sim_run(&machine, NULL, create_bad_matrices, array, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_algebra_on_real_threads),
        cmocka_unit_test(linear_algebra_on_ranks_and_beyond_the_budget),
        cmocka_unit_test(the_interior_of_a_padded_grid_streams_through_any_memory),
        cmocka_unit_test(a_layout_that_does_not_match_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
