/* A GPU that runs out of memory, or faults, while tiles stream between GPU, host and file. */
#include "support/test.h"

#include "cuda_double/control.h"
#include "support/ones.h"

enum { TILE = 8, SIDE = 6 /* in tiles */, N = TILE * SIDE, MOMENTS = 10 };

static const char *const tight[] = {"gpus=1", "gpu-memory=3K", "host-memory=3K", NULL};
static const char *const roomy[] = {"gpus=1", "gpu-memory=1M", NULL};

static sluice_status factor(sluice_flow *flow)
{
    return ones_check(flow, ones_factor(flow, N, TILE));
}

static bool is_last_rank(const sluice_flow *flow)
{
    return sluice_flow_rank(flow) == sluice_flow_ranks(flow) - 1;
}

/* What a good run costs this rank's GPU. */
static struct cuda_double_counts rehearse(sluice_flow *flow)
{
    const struct cuda_double_counts before = cuda_double_counts();
    assert_ok(factor(flow));
    struct cuda_double_counts counts = cuda_double_counts();
    counts.operations -= before.operations;
    counts.launches -= before.launches;
    return counts;
}

static void assert_has_spilled(sluice_flow *flow)
{
    int64_t bytes = 0;
    assert_ok(sluice_flow_count(flow, SLUICE_BYTES_FROM_FILE, &bytes));
    assert_true(bytes > 0);
}

/* The first moments meet each call of a potrf in turn, and the rest are spread over the run. */
static void check_starvation(sluice_flow *flow)
{
    const int64_t launches = rehearse(flow).launches;
    for (int moment = -MOMENTS / 2; moment < MOMENTS; moment++) {
        const int64_t after = moment < 0 ? moment + MOMENTS / 2 : launches * moment / MOMENTS;
        if (is_last_rank(flow))
            cuda_double_starve(after, moment % 2 ? 1 : INT32_MAX);
        assert_fails(factor(flow), SLUICE_EDEVICE, "out of memory");
        assert_contains(sluice_error_message(), "gpu-memory");
        cuda_double_starve(0, 0);
        assert_ok(factor(flow));
    }
}

static void check_crash(sluice_flow *flow, int moment)
{
    const int64_t operations = rehearse(flow).operations;
    assert_has_spilled(flow);
    if (is_last_rank(flow))
        cuda_double_crash_after(operations * moment / MOMENTS);
    assert_fails(factor(flow), SLUICE_EDEVICE, "illegal memory access");
    assert_fails(factor(flow), SLUICE_EDEVICE, "illegal memory access");
    sluice_flow_destroy(flow);
}

static sluice_flow *fresh_flow(const char *const settings[])
{
    sluice_flow *flow = NULL;
    cuda_double_restart();
    assert_ok(sluice_flow_create(settings, &flow));
    assert_int_equal(sluice_flow_gpus(flow), 1);
    return flow;
}

/* Only the roomy flow has workspace for cuSOLVER. */
static void a_lack_of_memory_fails_one_wait(void **state)
{
    (void)state;
    for (int turn = 0; turn < 2; turn++) {
        sluice_flow *flow = fresh_flow(turn ? roomy : tight);
        check_starvation(flow);
        assert_ok(sluice_flow_destroy(flow));
    }
}

static void a_crash_amid_evictions_fails_every_later_wait(void **state)
{
    (void)state;
    for (int moment = 0; moment < MOMENTS; moment++)
        check_crash(fresh_flow(tight), moment);
}

static void the_last_ranks_mishaps_reach_every_rank(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* a rank that went on would hang the others */
    assert_ok(sluice_flow_join(tight, &flow));
    check_starvation(flow);
    check_crash(flow, MOMENTS / 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest alone[] = {
        cmocka_unit_test(a_lack_of_memory_fails_one_wait),
        cmocka_unit_test(a_crash_amid_evictions_fails_every_later_wait)};
    const struct CMUnitTest on_ranks[] = {
        cmocka_unit_test(the_last_ranks_mishaps_reach_every_rank)};
    return argc > 1 && strcmp(argv[1], "ranks") == 0 ? cmocka_run_group_tests(on_ranks, NULL, NULL)
                                                     : cmocka_run_group_tests(alone, NULL, NULL);
}
