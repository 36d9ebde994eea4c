/* Random programs give the serial result, on real threads and on simulated clusters. */
#include "base/number.h"
#include "base/random.h"
#include "memory/tier.h"
#include "sim/sim.h"
#include "support/random_graph.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

/* Its blocks are aligned for direct I/O, and those of the ragged edge are not. */
enum { LARGE_TILE = 93 };

/* SLUICE_TEST_ROUNDS multiplies the number of seeds, for a longer search. */
static int seeds(int count)
{
    const char *rounds = getenv("SLUICE_TEST_ROUNDS");
    return count * (rounds ? (int)strtol(rounds, NULL, 10) : 1);
}

static sluice_status run_graph(sluice_flow *flow, void *spec)
{
    return random_graph_check(flow, spec);
}

static const char *window_for(uint64_t *random)
{
    static const char *const windows[] = {"window=1", "window=2", "window=7", "window=64", NULL};
    return windows[random_below(random, 5)];
}

static void on_real_threads(void **state)
{
    (void)state;
    for (int seed = 0; seed < seeds(16); seed++) {
        char threads[32];
        uint64_t random = seed;
        snprintf(threads, sizeof threads, "threads=%d", 1 + seed % 4);
        sluice_flow *flow = NULL;
        assert_ok(sluice_flow_create((const char *[]){threads, window_for(&random), NULL}, &flow));
        const struct graph_spec spec = {.seed = seed,
                                        .steps = seed % 8 ? 2000 : 300,
                                        .tile = seed % 8 ? 1 + seed / 2 % 5 : 70,
                                        .failures = seed % 3};
        assert_ok(random_graph_check(flow, &spec));
        assert_ok(sluice_flow_destroy(flow));
    }
}

static struct sim_machine random_machine(uint64_t *random, int ranks)
{
    struct sim_machine machine = sim_machine_of(ranks, random_next(random));
    machine.cores = 1 + random_below(random, 4);
    machine.gpus = random_below(random, 4);
    machine.any_thread = random_below(random, 2);
    machine.has_peer_copies = random_below(random, 2);
    machine.is_all_pinned = random_below(random, 2);
    machine.tag_limit = random_below(random, 2) ? 32767 : 5;
    return machine;
}

/* From the least that holds one task. */
static int64_t random_budget(uint64_t *random, int64_t tile)
{
    const int64_t unit = tile == LARGE_TILE ? DISK_ALIGNMENT : BLOCK_ALIGNMENT;
    const int64_t spare = random_below(random, 2) ? 0 : random_below(random, 20);
    return (GRAPH_MOST_TILES + spare) * round_up(tile * tile * 8, unit);
}

static void check_simulated(int seed, int ranks, int steps, int failures)
{
    uint64_t random = seed;
    struct sim_machine machine = random_machine(&random, ranks);
    const int tile = 3 + random_below(&random, 10);
    machine.gpu_bytes = random_budget(&random, tile);

    struct graph_spec spec = {seed, steps, tile, failures, graph_mix_cpu};
    require(!sim_run(&machine, (const char *[]){window_for(&random), NULL}, run_graph, &spec, NULL),
            "seed %d on %d ranks: %s", seed, ranks, sluice_error_message());
}

static void on_small_clusters(void **state)
{
    (void)state;
    for (int seed = 0; seed < seeds(40); seed++)
        check_simulated(seed, 1 + seed % 7, 400, 0);
}

static void with_injected_failures(void **state)
{
    (void)state;
    for (int seed = 1000; seed < 1000 + seeds(30); seed++)
        check_simulated(seed, 1 + seed % 7, 400, 10);
}

static void on_64_ranks(void **state)
{
    (void)state;
    for (int seed = 2000; seed < 2000 + seeds(4); seed++)
        check_simulated(seed, 64, 300, seed % 2 * 10);
}

struct bounded_run {
    struct graph_spec spec;
    int64_t peak_host, peak_gpu, spilled;
};

static sluice_status run_and_measure(sluice_flow *flow, void *context)
{
    struct bounded_run *run = context;
    const sluice_status status = random_graph_check(flow, &run->spec);
    sluice_flow_count(flow, SLUICE_PEAK_HOST_BYTES, &run->peak_host);
    sluice_flow_count(flow, SLUICE_PEAK_GPU_BYTES, &run->peak_gpu);
    sluice_flow_count(flow, SLUICE_BYTES_FROM_FILE, &run->spilled);
    return status;
}

/* The least budget of which `bytes` remain beside the staging for the GPUs. */
static int64_t with_staging(int64_t bytes, int gpus)
{
    int64_t budget = bytes;
    while (gpus && budget - 2 * gpus * max64(budget / gpus / 16 / 256 * 256, 256) < bytes)
        budget += BLOCK_ALIGNMENT;
    return budget;
}

static void down_to_the_smallest_budgets(void **state)
{
    (void)state;
    int spilling_runs = 0;
    for (int seed = 3000; seed < 3000 + seeds(60); seed++) {
        uint64_t random = seed;
        struct sim_machine machine = random_machine(&random, seed % 60 ? 1 + seed % 5 : 64);
        const int tile = seed % 20 == 1 ? LARGE_TILE : 3 + random_below(&random, 10);
        machine.gpu_bytes = random_budget(&random, tile);
        machine.host_bytes = with_staging(random_budget(&random, tile), machine.gpus);

        struct bounded_run run = {.spec = {seed, tile == LARGE_TILE ? 60 : 400, tile,
                                           seed % 4 == 0 ? 10 : 0, graph_mix_cpu}};
        require(!sim_run(&machine, (const char *[]){window_for(&random), NULL}, run_and_measure,
                         &run, NULL),
                "seed %d: %s", seed, sluice_error_message());
        assert_true(run.peak_host <= machine.host_bytes && run.peak_gpu <= machine.gpu_bytes);
        spilling_runs += run.spilled > 0;
    }
    assert_true(spilling_runs > seeds(60) / 2);
}

static void through_a_real_scratch_file(void **state)
{
    (void)state;
    for (int seed = 0; seed < seeds(8); seed++) {
        uint64_t random = seed;
        const int tile = seed % 4 ? 5 + seed % 4 * 10 : LARGE_TILE;
        char budget[48];
        snprintf(budget, sizeof budget, "host-memory=%" PRId64, random_budget(&random, tile));
        sluice_flow *flow = NULL;
        assert_ok(sluice_flow_create(
            (const char *[]){"threads=3", "gpus=0", budget, window_for(&random), NULL}, &flow));
        struct bounded_run run = {.spec = {seed, 150, tile, seed % 3, NULL}};
        assert_ok(run_and_measure(flow, &run));
        assert_true(run.spilled > 0);
        assert_ok(sluice_flow_destroy(flow));
    }
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_real_threads),
        cmocka_unit_test(on_small_clusters),
        cmocka_unit_test(with_injected_failures),
        cmocka_unit_test(on_64_ranks),
        cmocka_unit_test(down_to_the_smallest_budgets),
        cmocka_unit_test(through_a_real_scratch_file),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
