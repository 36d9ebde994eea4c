/* Sluice's own tiles in a host that sluice_reserve() has pinned. Many lie across two chunks. */
#include "gpu/checks.h"

#include "base/number.h"
#include "flow/state.h"
#include "gpu/user_kernels.h"

#include <stdio.h>

/* For each GPU that the process sees. A tile is large enough for direct I/O. */
enum { GPU_KIB = 400, HOST_KIB = 1500, TILES = 30, TILE = 9000, SWEEPS = 3 };

static int visible_gpus;

static sluice_status double_cuda(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)value;
    struct axpy_args args = {tiles->data, tiles->data, tiles->rows, 1, tiles->ld, tiles->ld, 1};
    return rig_launch(AXPY, 1, 32, sluice_task_stream(task), &args);
}

static sluice_status fill_with_rows(void *context, const sluice_tile *tile)
{
    (void)context;
    for (int64_t i = 0; i < tile->rows; i++)
        ((double *)tile->data)[i] = (double)(tile->first_row + i);
    return SLUICE_OK;
}

static void tiles_stream_through_the_gpus_the_host_and_the_file(void **state)
{
    (void)state;
    static const sluice_kernel kernel = {.name = "double", .cuda = double_cuda};
    const int64_t tiles = (int64_t)TILES * visible_gpus * sluice_flow_ranks(rig.flow);
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = tiles * TILE,
                                     .cols = 1,
                                     .tile_rows = TILE,
                                     .fill = fill_with_rows,
                                     .grid_rows = sluice_flow_ranks(rig.flow),
                                     .grid_cols = 1};
    sluice_data *x = NULL;
    assert_ok(sluice_matrix_create(rig.flow, &spec, &x));
    rig_steady_state(false);
    sluice_reserve(rig.flow, x, 1);
    rig_steady_state(true);

    for (int64_t task = 0; task < SWEEPS * tiles; task++)
        sluice_submit(rig.flow, &kernel, SLUICE_UPDATE(x, task % tiles, 0));
    for (int64_t i = 0; i < tiles; i++) {
        static double values[TILE];
        assert_ok(sluice_read(rig.flow, x, i, 0, values, sizeof values));
        for (int64_t row = 0; row < TILE; row++)
            assert_true(values[row] == (double)((i * TILE + row) << SWEEPS));
    }
    sluice_data_destroy(x);
    assert_ok(sluice_wait(rig.flow));
    assert_true(rig_count(SLUICE_BYTES_FROM_FILE) > 0);

    const struct memory *memory = &rig.flow->memory;
    const char *faults = getenv("CUDA_DOUBLE_FAULTS");
    const bool is_refused = faults && strstr(faults, "few-registrations");
    assert_true(memory->pinned.bytes > 0);
    assert_int_equal(memory->gpus[0]->upload.peak > 0, is_refused);
    assert_int_equal(memory->gpus[0]->download.peak > 0, is_refused);
}

static void random_graphs_give_the_serial_result(void **state)
{
    (void)state;
    check_random_graphs(3, 61);
}

/* Copies between the host and an array on a GPU have a pitch, or go a column at a time. */
static void triangles_keep_their_values(void **state)
{
    (void)state;
    for (int turn = 0; turn < 4; turn++) {
        const struct cholesky_case test = {.type = SLUICE_C128,
                                           .part = turn % 2 ? SLUICE_UPPER : SLUICE_LOWER,
                                           .n = 250,
                                           .nrhs = 3,
                                           .tile = 61,
                                           .storage = turn / 2 ? WHOLE_ARRAY : OWN_TILES,
                                           .memory = turn / 2 ? memory_of(ON_GPU) : NULL};
        assert_ok(cholesky_check(rig.flow, &test));
    }
}

/* A GPU would keep the old pages behind pinned addresses, if the rest let them go. */
static void a_rest_unpins_and_a_reserve_pins_again(void **state)
{
    rig_steady_state(false);
    assert_ok(sluice_flow_rest(rig.flow));
    assert_int_equal(rig.flow->memory.pinned.bytes, 0);
    if (!getenv("CUDA_DOUBLE_FAULTS")) {
        rig.flow->memory.gpus[0]->upload.peak = rig.flow->memory.gpus[0]->download.peak = 0;
        tiles_stream_through_the_gpus_the_host_and_the_file(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_stream_through_the_gpus_the_host_and_the_file), /* which pins */
        cmocka_unit_test(random_graphs_give_the_serial_result),
        cmocka_unit_test(triangles_keep_their_values),
        cmocka_unit_test(a_rest_unpins_and_a_reserve_pins_again),
    };
    visible_gpus = rig_visible_gpus();

    char gpu_budget[32];
    char host_budget[32];
    snprintf(gpu_budget, sizeof gpu_budget, "gpu-memory=%dK", GPU_KIB * visible_gpus);
    snprintf(host_budget, sizeof host_budget, "host-memory=%dK", HOST_KIB * visible_gpus);
    rig_open((const char *const[]){gpu_budget, host_budget, NULL});
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
