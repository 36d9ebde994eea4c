/* Every CUDA call, and every allocation around them, fails in turn on the double. */
#include "base/number.h"
#include "cuda_double/control.h"
#include "faults/scenarios.h"
#include "faults/sweep.h"
#include "support/test.h"

/* A GPU that fails as it is opened is left out, so the cores then find the answer. */
static sluice_status run_on_gpus(const void *scenario)
{
    static const char *const settings[] = {"threads=1", "gpu-memory=256K", "host-memory=256K",
                                           "scratch=.", "window=64",       NULL};
    sluice_flow *flow = NULL;
    struct outcome first;
    const sluice_status created = sluice_flow_create(settings, &flow);
    outcome_keep(&first, created ? created : scenario_run(flow, scenario));
    const sluice_status destroyed = sluice_flow_destroy(flow);
    return first.status ? sluice_fail(first.status, "%s", first.message) : destroyed;
}

/* The double has checked by now that nothing is left on a GPU, unless that has crashed. */
static sluice_status restart(const void *unused, sluice_status outcome)
{
    (void)unused;
    cuda_double_restart();
    return outcome;
}

static int sweep_all_kinds(struct sweep sweep)
{
    static const enum fault_kind kinds[] = {CUDA_CALL, ALLOCATION};
    int failures = 0;
    sweep.review = restart;
    for (int k = 0; k < 2 * COUNT_OF(kinds); k++) {
        sweep.kind = kinds[k / 2];
        sweep.lasts = k % 2;
        failures += sweep_run(&sweep);
    }
    return failures;
}

static void sweep_scenarios(const char *gpus, const char *const names[], int count)
{
    setenv("CUDA_DOUBLE_GPUS", gpus, 1);
    cuda_double_restart();
    int failures = 0;
    for (int i = 0; i < count; i++)
        failures += sweep_all_kinds((struct sweep){
            .name = names[i], .trial = run_on_gpus, .context = scenario_named(names[i])});
    assert_true(failures > 0);
}

static void on_one_gpu(void **state)
{
    (void)state;
    static const char *const names[] = {"gemm", "cholesky", "lu", "qr", "mixed lu", "tasks"};
    sweep_scenarios("1", names, sweep_is_thorough() ? COUNT_OF(names) : 2);
}

static void on_two_gpus(void **state)
{
    (void)state;
    static const char *const names[] = {"gemm", "cholesky"};
    if (!sweep_is_thorough())
        skip();
    sweep_scenarios("2", names, COUNT_OF(names));
}

enum { RUNS = 16, RUN = 8, PACKED = RUNS * RUN, SPREAD = 2 * PACKED };

/* To the GPU and back, into every other run of the second half. */
static sluice_status pack_and_unpack(sluice_packer *packer, const sluice_layout *runs)
{
    unsigned char *array = NULL;
    void *packed = NULL;
    sluice_ticket ticket = 0;
    sluice_status status = sluice_packer_borrow(packer, SLUICE_PINNED, 2 * SPREAD, (void **)&array);
    if (status)
        return status;
    for (int i = 0; i < 2 * SPREAD; i++)
        array[i] = i < SPREAD ? (unsigned char)i : 0;

    status = sluice_packer_borrow(packer, SLUICE_ON_GPU, PACKED, &packed);
    if (!status)
        status = sluice_packer_pack(packer, sluice_items_at(array, 1, runs), 0, PACKED, packed,
                                    NULL, NULL);
    if (!status)
        status = sluice_packer_flush(packer);
    if (!status)
        status = sluice_packer_unpack(packer, sluice_items_at(array + SPREAD, 1, runs), 0, PACKED,
                                      packed, NULL, &ticket);
    if (!status)
        status = sluice_packer_wait(packer, ticket);
    for (int i = 0; !status && i < SPREAD; i++)
        if (array[SPREAD + i] != (i / RUN % 2 ? 0 : i))
            status = sluice_fail(WRONG, "byte %d is wrong", i);
    return status;
}

static sluice_status use_packer(const void *unused)
{
    (void)unused;
    sluice_packer *packer = NULL;
    sluice_layout *run = NULL;
    sluice_layout *runs = NULL;
    sluice_status status = sluice_layout_bytes(RUN, &run);
    if (!status)
        status = sluice_layout_strided(RUNS, 1, 2 * RUN, run, &runs);
    if (!status)
        status = sluice_packer_create(0, &packer);
    if (!status)
        status = pack_and_unpack(packer, runs);
    sluice_packer_destroy(packer);
    sluice_layout_destroy(runs);
    sluice_layout_destroy(run);
    return status;
}

static void in_a_packer(void **state)
{
    (void)state;
    assert_true(sweep_all_kinds((struct sweep){.name = "packer", .trial = use_packer}) > 0);
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(in_a_packer, sweep_end),
        cmocka_unit_test_teardown(on_one_gpu, sweep_end),
        cmocka_unit_test_teardown(on_two_gpus, sweep_end),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
