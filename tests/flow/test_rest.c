/* sluice_flow_rest(), on simulated GPUs and on the host's real pages. */
#include "support/test.h"

#include "sim/sim.h"
#include "support/expect.h"
#include "support/ones.h"

#include <sys/mman.h>
#include <unistd.h>

enum { TILE = 8, ORDER = 6 * TILE, TILE_BYTES = TILE * TILE * 8, GPU_BYTES = 32 * TILE_BYTES };

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

static sluice_status subtract(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    const double one = *(const double *)tiles[2].data;
    for (int at = 0; at < TILE * TILE; at++)
        ((double *)tiles[0].data)[at] -= ((const double *)tiles[1].data)[at] - one;
    return SLUICE_OK;
}

/* As ones_factor(), by a kernel of three tiles that a simulated GPU can run. */
static sluice_data *make_ones(sluice_flow *flow)
{
    static const sluice_kernel kernel = {.name = "subtract", .cpu = subtract, .cuda = subtract};
    sluice_data *A = ones_create(flow, SLUICE_LOWER, ORDER, TILE);
    sluice_data *B = ones_create(flow, SLUICE_LOWER, ORDER, TILE);
    sluice_reserve(flow, A, 3);
    for (int64_t j = 0; j < ORDER / TILE; j++)
        for (int64_t i = j; i < ORDER / TILE; i++)
            sluice_submit(flow, &kernel, SLUICE_UPDATE(A, i, j), SLUICE_READ(B, i, j),
                          SLUICE_READ(B, 0, 0));
    sluice_data_destroy(B);
    return A;
}

static sluice_status resting_case(sluice_flow *flow, void *context)
{
    static const sluice_kernel gpu_only = {.name = "gpu_only", .cuda = do_nothing};
    const int64_t left = *(int64_t *)context;
    for (int round = 0; round < 3; round++) {
        const int64_t uploaded = count_after_wait(flow, SLUICE_BYTES_TO_GPU);
        sluice_data *A = make_ones(flow);
        EXPECT(sluice_flow_rest(flow) == SLUICE_OK && sluice_flow_rest(flow) == SLUICE_OK);
        EXPECT((count_after_wait(flow, SLUICE_BYTES_TO_GPU) > uploaded) ==
               (left >= 3 * (int64_t)TILE_BYTES || !round));

        sluice_submit(flow, &gpu_only, SLUICE_READ(A, 0, 0), SLUICE_READ(A, 1, 0));
        const sluice_status status = sluice_flow_rest(flow);
        EXPECT(status == (left >= 2 * (int64_t)TILE_BYTES ? SLUICE_OK : SLUICE_ENOMEM));
        EXPECT(!status || strstr(sluice_error_message(), "after the flow's rest"));
        EXPECT(ones_check(flow, A) == SLUICE_OK);
    }
    EXPECT(sluice_flow_rank(flow) || has_fact(flow, "after a rest") == (left < GPU_BYTES));
    return SLUICE_OK;
}

static void tiles_survive_and_cores_do_what_no_longer_fits(void **state)
{
    (void)state;
    static const int64_t tiles_left[] = {32, 4, 2, 1, 0};
    for (uint64_t seed = 0; seed < 30; seed++) {
        int64_t left = tiles_left[seed % 5] * TILE_BYTES;
        struct sim_machine machine = sim_machine_of(1 + (int)(seed % 3), seed);
        machine.gpus = 1 + (int)(seed % 2);
        machine.gpu_bytes = GPU_BYTES;
        machine.gpu_bytes_lost_at_rest = GPU_BYTES - left;
        if (seed >= 15) /* so that what leaves the GPUs spills */
            machine.host_bytes = 12 * (int64_t)TILE_BYTES;
        require(!sim_run(&machine, NULL, resting_case, &left, NULL), "seed %d: %s", (int)seed,
                sluice_error_message());
    }
}

static sluice_status cornered_case(sluice_flow *flow, void *context)
{
    (void)context;
    sluice_data *A = make_ones(flow);
    EXPECT(sluice_flow_rest(flow) == SLUICE_OK);
    sluice_flow_fail(flow, SLUICE_EKERNEL, "the program's own");
    EXPECT(sluice_flow_rest(flow) == SLUICE_EKERNEL);
    EXPECT(strcmp(sluice_error_message(), "the program's own") == 0);
    /* The host needs room to read the last tiles. */
    double tile[TILE * TILE];
    sluice_discard(flow, sluice_tiles(A, 0, ORDER / TILE, 0, ORDER / TILE - 2));
    for (int64_t i = ORDER / TILE - 2; i < ORDER / TILE; i++)
        EXPECT(!sluice_read(flow, A, i, i, tile, sizeof tile) && tile[TILE * TILE - 1] == 1);
    return SLUICE_OK;
}

static void a_gpu_keeps_tiles_that_have_nowhere_to_go(void **state)
{
    (void)state;
    struct sim_machine machine = sim_machine_of(1, 1);
    machine.gpus = 1;
    machine.gpu_bytes = 2 * (int64_t)GPU_BYTES;
    machine.host_bytes = 8 * (int64_t)TILE_BYTES;
    machine.disk_bytes = 0;
    assert_ok(sim_run(&machine, NULL, cornered_case, NULL, NULL));
}

enum { LARGE_TILES = 12, LARGE_BYTES = 2 << 20 };

static sluice_status mark_tile(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    memset(tiles[0].data, 1 + (int)tiles[0].first_col, LARGE_BYTES);
    (*(char **const *)value)[tiles[0].first_col] = tiles[0].data;
    return SLUICE_OK;
}

static int count_resident(char *tiles[], int first, int step)
{
    int count = 0;
    for (int j = first; j < LARGE_TILES; j += step) {
        char *middle = tiles[j] + LARGE_BYTES / 2;
        unsigned char page = 0;
        middle -= (uintptr_t)middle % (uintptr_t)sysconf(_SC_PAGESIZE);
        assert_int_equal(mincore(middle, 1, &page), 0);
        count += page & 1;
    }
    return count;
}

static void the_pages_of_dead_tiles_go_back(void **state)
{
    (void)state;
    static const sluice_kernel mark = {.name = "mark", .cpu = mark_tile};
    const sluice_matrix_spec spec = {.type = SLUICE_BYTE,
                                     .rows = LARGE_BYTES,
                                     .cols = LARGE_TILES,
                                     .tile_rows = LARGE_BYTES,
                                     .tile_cols = 1};
    char *places[LARGE_TILES];
    char **tiles = places;
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create(NULL, &flow));
    for (int round = 0; round < 2; round++) {
        sluice_data *data = NULL;
        assert_ok(sluice_matrix_create(flow, &spec, &data));
        for (int j = 0; j < LARGE_TILES; j++)
            sluice_submit(flow, &mark, SLUICE_WRITE(data, 0, j), SLUICE_VALUE(tiles));
        for (int j = 1; j < LARGE_TILES; j += 2)
            sluice_discard(flow, sluice_tiles(data, 0, 1, j, j + 1));
        assert_ok(sluice_flow_rest(flow));
        assert_int_equal(count_resident(tiles, 3, 2), 0); /* the first 4 MiB stay */
        for (int j = 0; j < LARGE_TILES; j += 2)
            assert_true(tiles[j][0] == 1 + j && !memcmp(tiles[j], tiles[j] + 1, LARGE_BYTES - 1));

        sluice_data_destroy(data);
        assert_ok(sluice_flow_rest(flow));
        assert_int_equal(count_resident(tiles, 2, 1), 0);
    }
    assert_ok(sluice_flow_destroy(flow));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_survive_and_cores_do_what_no_longer_fits),
        cmocka_unit_test(a_gpu_keeps_tiles_that_have_nowhere_to_go),
        cmocka_unit_test(the_pages_of_dead_tiles_go_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
