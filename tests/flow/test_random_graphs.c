/* Random programs give the serial result, on real threads and on simulated clusters. */
#include "base/random.h"
#include "memory/tier.h"
#include "sim/sim.h"
#include "support/random_graph.h"
#include "support/test.h"

#include <stdio.h>

/* A tile of this side takes one block, so a budget is a number of tiles. */
enum { SMALL_TILE = 4 };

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

static void check_simulated(int seed, int ranks, int steps, int failures)
{
    uint64_t random = seed;
    struct sim_machine machine = random_machine(&random, ranks);
    const int tile = 3 + random_below(&random, 10);
    /* From the least that holds one task. */
    const int64_t block = ((int64_t)tile * tile * 8 + 255) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
    machine.gpu_bytes = (GRAPH_MOST_TILES + random_below(&random, 3) * 5) * block;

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

struct measured_run {
    struct graph_spec spec;
    int64_t peak;
};

static sluice_status run_and_measure(sluice_flow *flow, void *context)
{
    struct measured_run *run = context;
    const sluice_status status = random_graph_check(flow, &run->spec);
    sluice_flow_count(flow, SLUICE_PEAK_HOST_BYTES, &run->peak);
    return status;
}

/* Budgets shrink until the program no longer fits, which must be an error and never a hang. */
static void down_to_the_smallest_host_budget(void **state)
{
    (void)state;
    for (int seed = 0; seed < seeds(3); seed++) {
        struct sim_machine machine = sim_machine_of(seed % 3 == 2 ? 64 : 3 + seed % 3, seed);
        machine.cores = 2;
        struct measured_run run = {{.seed = seed, .steps = 150, .tile = SMALL_TILE}, 0};
        const char *const settings[] = {seed % 2 ? NULL : "window=1", NULL};

        assert_ok(sim_run(&machine, settings, run_and_measure, &run, NULL));
        const int64_t unbounded = run.peak;
        sluice_status status = SLUICE_OK;
        for (machine.host_bytes = unbounded; !status; machine.host_bytes -= BLOCK_ALIGNMENT) {
            status = sim_run(&machine, settings, run_and_measure, &run, NULL);
            assert_true(run.peak <= machine.host_bytes);
            assert_true(!status || machine.host_bytes < unbounded);
        }
        assert_contains(sluice_error_message(), "host-memory");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_real_threads),
        cmocka_unit_test(on_small_clusters),
        cmocka_unit_test(with_injected_failures),
        cmocka_unit_test(on_64_ranks),
        cmocka_unit_test(down_to_the_smallest_host_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
