/* Placement on a made-up node: 2 sockets of 64 cores, where core c has the CPUs 2c and 2c + 1. */
#include "base/random.h"
#include "base/settings.h"
#include "machine/cpu_mask.h"
#include "machine/sysfs_cores.h"
#include "support/test.h"

#include <sched.h>

enum { CORES = 128, CPUS = 256, CORES_A_CACHE = 8, MOST_RANKS = 8 };

struct node {
    int ranks, threads;
    double quota;
    struct cpu_mask masks[MOST_RANKS];
    struct placement placements[MOST_RANKS];
    int warnings;
};

static void add_rank(struct node *node, int first_cpu, int end_cpu)
{
    for (int cpu = first_cpu; cpu < end_cpu; cpu++)
        cpu_mask_add(&node->masks[node->ranks], cpu);
    node->ranks++;
}

static void forget(struct node *node)
{
    for (int rank = 0; rank < node->ranks; rank++)
        placement_free(&node->placements[rank]);
    node->warnings = 0;
}

static void plan(struct node *node)
{
    forget(node);
    for (int rank = 0; rank < node->ranks; rank++) {
        const struct placement_request request = {
            node->masks, node->ranks, rank, node->threads ? node->threads : SETTING_AUTO, "--flag"};
        struct facts facts = {0};
        assert_ok(
            placement_plan_with_quota(&request, node->quota, &facts, &node->placements[rank]));
        assert_string_equal(facts.items[0].topic, "cpu");
        if (strcmp(facts.items[facts.count - 1].topic, FACT_WARNING) == 0) {
            assert_contains(facts.items[facts.count - 1].text, "--flag");
            node->warnings++;
        }
        facts_free(&facts);
    }
}

static int first_cpu(const struct cpu_mask *mask)
{
    int cpu = 0;
    while (cpu < MAX_CPUS && !cpu_mask_has(mask, cpu))
        cpu++;
    return cpu;
}

static void assert_run(const struct placement *placement, int first_core, int count, bool bind)
{
    assert_int_equal(placement->count, count);
    assert_int_equal(placement->bind, bind);
    assert_false(placement->crowded);
    for (int i = 0; i < count; i++)
        assert_int_equal(first_cpu(&placement->cores[i].cpus) / 2, first_core + i);
}

static int use_large_node(void **state)
{
    *state = calloc(1, sizeof(struct node));
    return setenv("HWLOC_SYNTHETIC", "package:2 [numa] l3:8 l2:8 core:1 pu:2", 1);
}

static int use_real_node(void **state)
{
    forget(*state);
    free(*state);
    return unsetenv("HWLOC_SYNTHETIC");
}

static void one_rank_has_a_worker_on_each_core(void **state)
{
    struct node *node = *state;
    add_rank(node, 0, CPUS);
    plan(node);
    assert_run(node->placements, 0, CORES, true);
    const struct core *cores = node->placements->cores;
    for (int a = 0; a < CORES; a++) {
        assert_true(cpu_mask_has(&cores[a].cpus, 2 * a + 1));
        for (int b = 0; b < a; b++)
            assert_int_equal(cores[a].domain == cores[b].domain,
                             a / CORES_A_CACHE == b / CORES_A_CACHE);
    }
    assert_int_equal(node->warnings, 0);
}

static void equal_masks_are_cut_into_runs(void **state)
{
    struct node *node = *state;
    for (int rank = 0; rank < 3; rank++)
        add_rank(node, 0, CPUS);
    plan(node);
    assert_run(&node->placements[0], 0, 43, true);
    assert_run(&node->placements[1], 43, 43, true);
    assert_run(&node->placements[2], 86, 42, true);
}

static void ranks_that_take_turns_at_sockets_share_them(void **state)
{
    struct node *node = *state;
    for (int rank = 0; rank < 4; rank++)
        add_rank(node, rank % 2 * CPUS / 2, (rank % 2 + 1) * CPUS / 2);
    plan(node);
    for (int rank = 0; rank < 4; rank++)
        assert_run(&node->placements[rank], rank % 2 * 64 + rank / 2 * 32, 32, true);
}

static void a_wide_mask_leaves_a_narrow_one_its_cores(void **state)
{
    struct node *node = *state;
    add_rank(node, 0, CPUS);
    add_rank(node, 0, 8);
    plan(node);
    assert_run(&node->placements[0], 4, CORES - 4, true);
    assert_run(&node->placements[1], 0, 4, true);
}

static void the_ranks_share_the_quota(void **state)
{
    struct node *node = *state;
    add_rank(node, 0, CPUS);
    add_rank(node, 0, CPUS);
    node->quota = 6.5;
    plan(node);
    assert_run(&node->placements[0], 0, 4, false);
    assert_run(&node->placements[1], 64, 3, false);

    node->quota = 0.5;
    plan(node);
    assert_int_equal(node->placements[1].count, 1);
    assert_true(node->placements[1].crowded);
}

static void any_number_of_threads_may_be_asked_for(void **state)
{
    struct node *node = *state;
    add_rank(node, 8, 16);
    for (node->threads = 1; node->threads <= 4; node->threads++) {
        plan(node);
        assert_run(node->placements, 4, node->threads, node->threads == 4);
    }
    node->threads = 300;
    plan(node);
    assert_int_equal(node->placements->count, 300);
    assert_true(node->placements->crowded && !node->placements->bind);
    assert_int_equal(first_cpu(&node->placements->cores[299].cpus), 14);
}

static void one_rank_warns_of_an_idle_node(void **state)
{
    struct node *node = *state;
    add_rank(node, 0, 2);
    add_rank(node, 2, 4);
    plan(node);
    assert_int_equal(node->warnings, 1);

    node->quota = 2;
    plan(node);
    assert_int_equal(node->warnings, 0);

    node->quota = 0;
    node->threads = 1;
    plan(node);
    assert_int_equal(node->warnings, 0);

    node->threads = 0;
    setenv("HWLOC_SYNTHETIC", "core:2 pu:2", 1);
    plan(node);
    assert_int_equal(node->warnings, 0);
}

static void cpus_that_hwloc_lacks_are_used(void **state)
{
    struct node *node = *state;
    add_rank(node, MAX_CPUS - 3, MAX_CPUS);
    plan(node);
    assert_int_equal(node->placements->count, 3);
}

static void check_division(const struct node *node)
{
    int users[CORES] = {0};
    for (int rank = 0; rank < node->ranks; rank++) {
        const struct placement *placement = &node->placements[rank];
        assert_true(placement->count >= 1);
        assert_int_equal(placement->bind, !node->placements[0].crowded);
        for (int i = 0; i < placement->count; i++) {
            struct cpu_mask widened = node->masks[rank];
            cpu_mask_unite(&widened, &placement->cores[i].cpus);
            assert_memory_equal(&widened, &node->masks[rank], sizeof widened);
            assert_true(first_cpu(&placement->cores[i].cpus) < CPUS);
            users[first_cpu(&placement->cores[i].cpus) / 2]++;
        }
    }
    for (int rank = 0; rank < node->ranks; rank++)
        for (int cpu = 0; cpu < CPUS; cpu++)
            if (cpu_mask_has(&node->masks[rank], cpu))
                assert_in_range(users[cpu / 2], 1, node->placements[0].crowded ? MOST_RANKS : 1);
}

static void random_masks_are_filled_and_never_widened(void **state)
{
    struct node *node = *state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        uint64_t random = seed;
        const int span = seed % 2 ? CPUS : 12;
        forget(node);
        *node = (struct node){0};
        for (int ranks = 1 + random_below(&random, MOST_RANKS); ranks > 0; ranks--) {
            const int first = random_below(&random, span);
            add_rank(node, first, first + 1 + random_below(&random, span - first));
        }
        plan(node);
        check_division(node);
    }
}

/* Their order and their domains' numbers may differ. */
static void sysfs_and_hwloc_find_the_same_cores(void **state)
{
    (void)state;
    struct cpu_mask mask;
    struct topology quick, full;
    cpu_mask_current(&mask);
    if (!sysfs_cores_read(SYSFS_SYSTEM, &mask, &quick))
        skip();
    assert_ok(topology_load(&mask, &full));
    assert_int_equal(quick.count, full.count);
    for (int i = 0; i < full.count; i++) {
        int matches = 0;
        for (int k = 0; k < quick.count; k++)
            matches += !memcmp(&quick.cores[k].cpus, &full.cores[i].cpus, sizeof mask);
        assert_int_equal(matches, 1);
    }
    topology_free(&quick);
    topology_free(&full);
}

static void the_real_node_is_read_and_binds(void **state)
{
    (void)state;
    struct cpu_mask mask;
    cpu_mask_current(&mask);
    struct facts facts = {0};
    struct placement placement;
    assert_ok(placement_plan(&(struct placement_request){&mask, 1, 0, SETTING_AUTO, NULL}, &facts,
                             &placement));

    const struct core *last = &placement.cores[placement.count - 1];
    struct cpu_mask after;
    core_move_to(placement.cores);
    core_move_to(last);
    cpu_mask_current(&after);
    assert_memory_equal(&after, &mask, sizeof mask);

    core_bind(last);
    core_move_to(placement.cores); /* which the mask now forbids */
    assert_true(cpu_mask_has(&last->cpus, sched_getcpu()));
    cpu_mask_current(&mask);
    assert_memory_equal(&mask, &last->cpus, sizeof mask);
    placement_free(&placement);
    facts_free(&facts);
}

#define node_test(test) cmocka_unit_test_setup_teardown(test, use_large_node, use_real_node)

int main(void)
{
    const struct CMUnitTest tests[] = {
        node_test(one_rank_has_a_worker_on_each_core),
        node_test(equal_masks_are_cut_into_runs),
        node_test(ranks_that_take_turns_at_sockets_share_them),
        node_test(a_wide_mask_leaves_a_narrow_one_its_cores),
        node_test(the_ranks_share_the_quota),
        node_test(any_number_of_threads_may_be_asked_for),
        node_test(one_rank_warns_of_an_idle_node),
        node_test(cpus_that_hwloc_lacks_are_used),
        node_test(random_masks_are_filled_and_never_widened),
        cmocka_unit_test(sysfs_and_hwloc_find_the_same_cores),
        cmocka_unit_test(the_real_node_is_read_and_binds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
