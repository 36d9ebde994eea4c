/*
 * GPU, host and file together. The budgets are those that Sluice's errors ask for one task, times
 * the program's argument if it has one.
 */
#include "gpu/checks.h"

#include "base/number.h"
#include "support/random_graph.h"

#include <inttypes.h>
#include <stdio.h>

/* Four tiles of a graph, or three of Cholesky, fill the least budgets. */
enum { TILE = 32, TILE_BYTES = TILE * TILE * 8, CHOLESKY_TILE = 36, MOST_SIDE = 5 + MAX_GPUS };
enum tier { GPU, HOST, TIERS };

static const char *const setting_names[TIERS] = {"gpu-memory", "host-memory"};

static struct budgets {
    int64_t kib[TIERS];
    char text[TIERS][48];
    const char *settings[TIERS + 1];
    int refusals[TIERS];
    int gpus; /* of a process that is alone */
} budgets = {.kib = {24, 24}};

static const char *const *settings_times(int64_t factor)
{
    for (enum tier tier = GPU; tier < TIERS; tier++) {
        snprintf(budgets.text[tier], sizeof budgets.text[tier], "%s=%" PRId64 "K",
                 setting_names[tier], factor * budgets.kib[tier]);
        budgets.settings[tier] = budgets.text[tier];
    }
    return budgets.settings;
}

/* Of a matrix, in tiles: enough to overflow the GPUs and the host. */
static int side(void)
{
    return 5 + budgets.gpus;
}

static sluice_data *grid_on(sluice_flow *flow, void *array)
{
    const sluice_matrix_spec spec = {.type = SLUICE_I64,
                                     .rows = side() * TILE,
                                     .cols = side() * TILE,
                                     .tile_rows = TILE,
                                     .tile_cols = TILE,
                                     .array = array};
    sluice_data *grid = NULL;
    assert_ok(sluice_matrix_create(flow, &spec, &grid));
    return grid;
}

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

/* Returns the K of "raise gpu-memory to 37K", or 0 if a task of four tiles fits. */
static int64_t size_asked_for(enum tier tier)
{
    static const sluice_kernel idle[TIERS] = {{.name = "idle", .cuda = do_nothing},
                                              {.name = "idle", .cpu = do_nothing}};
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create(settings_times(1), &flow));
    budgets.gpus = sluice_flow_gpus(flow);
    sluice_data *grid = grid_on(flow, NULL);
    if (budgets.gpus)
        sluice_submit(flow, &idle[tier], SLUICE_UPDATE(grid, 0, 0), SLUICE_READ(grid, 1, 0),
                      SLUICE_READ(grid, 2, 0), SLUICE_READ(grid, 3, 0));
    const sluice_status status = sluice_wait(flow);
    int64_t kib = 0;
    if (status) {
        char advice[48];
        const int length = snprintf(advice, sizeof advice, "raise %s to ", setting_names[tier]);
        assert_fails(status, SLUICE_ENOMEM, advice);
        assert_contains(sluice_error_message(), "32768 bytes");
        kib = strtoll(strstr(sluice_error_message(), advice) + length, NULL, 10);
    }
    assert_ok(sluice_flow_destroy(flow));
    return kib;
}

/* It comes before the ranks join, since a process joins only once. */
static void find_least_budgets(void)
{
    for (int tier = HOST; tier >= GPU; tier--) {
        for (int64_t kib = 0; budgets.refusals[tier] < 2 && (kib = size_asked_for(tier));) {
            budgets.kib[tier] = kib;
            budgets.refusals[tier]++;
        }
    }
}

static void a_refusal_names_a_budget_that_just_suffices(void **state)
{
    (void)state;
    const int64_t most = 5 * TILE_BYTES + budgets.gpus * KIB;
    assert_int_equal(budgets.refusals[GPU], 1);
    assert_int_equal(budgets.refusals[HOST], 1);
    assert_in_range(budgets.kib[GPU] * KIB / budgets.gpus, 4 * TILE_BYTES, most);
    assert_in_range(budgets.kib[HOST] * KIB, 4 * TILE_BYTES, most);
}

struct traffic {
    int64_t to_gpu, from_gpu, to_file, from_file;
};

static struct traffic traffic_since(struct traffic start)
{
    return (struct traffic){rig_count(SLUICE_BYTES_TO_GPU) - start.to_gpu,
                            rig_count(SLUICE_BYTES_FROM_GPU) - start.from_gpu,
                            rig_count(SLUICE_BYTES_TO_FILE) - start.to_file,
                            rig_count(SLUICE_BYTES_FROM_FILE) - start.from_file};
}

static void assert_every_link_was_used_since(struct traffic start)
{
    const struct traffic moved = traffic_since(start);
    assert_true(moved.to_gpu > 0 && moved.from_gpu > 0 && moved.to_file > 0 && moved.from_file > 0);
    assert_in_range(rig_count(SLUICE_PEAK_HOST_BYTES), 1,
                    rig_count(SLUICE_HOST_BUDGET_BYTES) / sluice_flow_ranks(rig.flow));
}

static void cholesky_goes_through_every_tier(void **state)
{
    (void)state;
    const struct traffic start = traffic_since((struct traffic){0});
    for (int turn = 0; turn < 3; turn++) {
        const struct cholesky_case test = {.type = turn % 2 ? SLUICE_C64 : SLUICE_F64,
                                           .part = turn % 2 ? SLUICE_UPPER : SLUICE_LOWER,
                                           .n = side() * CHOLESKY_TILE - 7,
                                           .nrhs = 3,
                                           .tile = CHOLESKY_TILE,
                                           .storage = turn ? WHOLE_ARRAY : OWN_TILES,
                                           .memory = memory_of(turn == 2 ? PINNED : PAGEABLE)};
        assert_ok(cholesky_check(rig.flow, &test));
    }
    assert_every_link_was_used_since(start);
}

static void sluice_chooses_a_tile_that_fits(void **state)
{
    (void)state;
    const struct cholesky_case test = {
        .type = SLUICE_C128, .part = SLUICE_LOWER, .n = 90, .nrhs = 2};
    assert_ok(cholesky_check(rig.flow, &test));
}

static void random_graphs_go_through_every_tier(void **state)
{
    (void)state;
    const struct traffic start = traffic_since((struct traffic){0});
    check_random_graphs(3, TILE);
    assert_every_link_was_used_since(start);
}

static struct graph_task task_for(int index, sluice_arg_kind kind)
{
    return (struct graph_task){.salt = (uint64_t)index + 1, .count = 1, .kinds = {(int)kind}};
}

static void sweep(sluice_data *grid, sluice_arg_kind kind)
{
    static const sluice_kernel mix = {.name = "mix", .cuda = graph_mix_cuda};
    for (int k = 0; k < side() * side(); k++) {
        const struct graph_task task = task_for(k, kind);
        sluice_submit(rig.flow, &mix, sluice_make_arg(kind, grid, NULL, k % side(), k / side()),
                      SLUICE_VALUE(task));
    }
    assert_ok(sluice_wait(rig.flow));
}

static void assert_written(sluice_data *grid)
{
    static uint64_t found[TILE * TILE];
    static uint64_t expected[TILE * TILE];
    for (int k = 0; k < side() * side(); k++) {
        const struct graph_task task = task_for(k, SLUICE_ARG_WRITE);
        graph_mix(&task, &(sluice_tile){.data = expected, .rows = TILE, .cols = TILE, .ld = TILE});
        assert_ok(sluice_read(rig.flow, grid, k % side(), k / side(), found, sizeof found));
        assert_memory_equal(found, expected, sizeof found);
    }
}

/* However often a tile is read and evicted, it goes down each link once after each write. */
static void check_traffic(void *array)
{
    const int64_t bytes = side() * side() * TILE_BYTES;
    sluice_data *grid = grid_on(rig.flow, array);
    for (int round = 0; round < 2; round++) {
        const struct traffic start = traffic_since((struct traffic){0});
        sweep(grid, SLUICE_ARG_WRITE);
        assert_int_equal(traffic_since(start).to_gpu, 0);
        assert_int_equal(traffic_since(start).from_file, 0);

        sweep(grid, SLUICE_ARG_READ);
        sweep(grid, SLUICE_ARG_READ);
        const struct traffic moved = traffic_since(start);
        assert_in_range(moved.to_gpu, bytes / 2, 2 * bytes);
        assert_in_range(moved.from_gpu, bytes / 2, bytes);
        assert_in_range(moved.to_file, array ? 0 : 1, array ? 0 : bytes);
    }
    assert_written(grid);
    sluice_data_destroy(grid);
    assert_ok(sluice_wait(rig.flow));
}

static void only_what_is_read_goes_up_and_only_what_changed_comes_down(void **state)
{
    (void)state;
    static uint64_t array[MOST_SIDE * TILE * MOST_SIDE * TILE];
    check_traffic(NULL);
    check_traffic(array);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_names_a_budget_that_just_suffices),
        cmocka_unit_test(cholesky_goes_through_every_tier),
        cmocka_unit_test(sluice_chooses_a_tile_that_fits),
        cmocka_unit_test(random_graphs_go_through_every_tier),
        cmocka_unit_test(only_what_is_read_goes_up_and_only_what_changed_comes_down),
    };
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* or a failure outside a test would be silent */
    find_least_budgets();
    rig_open(settings_times(argc > 1 ? strtol(argv[1], NULL, 10) : 1));
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
