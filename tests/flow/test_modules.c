/* Modules on simulated ranks, of which some have no GPU. */
#include "sim/sim.h"
#include "support/expect.h"
#include "support/test.h"

#include <sluice/sluice.h>

enum { RANKS = 3, SECOND = 1 };

static const char *const names[] = {"first", "second", NULL};

struct launch {
    const sluice_module *module;
    int kernel;
    int64_t blocks;
    int threads;
    const void *argument;
};

static sluice_status launch_body(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)tiles;
    const struct launch *launch = value;
    return sluice_task_launch(task, launch->module, launch->kernel, launch->blocks, launch->threads,
                              launch->argument);
}

static void submit_at(sluice_flow *flow, int rank, struct launch launch)
{
    static const sluice_kernel kernel = {.name = "launch", .cpu = launch_body, .cuda = launch_body};
    const sluice_matrix_spec spec = {.type = SLUICE_BYTE,
                                     .rows = RANKS,
                                     .cols = 1,
                                     .tile_rows = 1,
                                     .grid_rows = RANKS,
                                     .grid_cols = 1};
    sluice_data *x = NULL;
    sluice_matrix_create(flow, &spec, &x);
    sluice_submit(flow, &kernel, SLUICE_WRITE(x, rank, 0), SLUICE_VALUE(launch));
    sluice_data_destroy(x);
}

/* Rank 0 has no GPU. */
static struct sim_machine mixed_machine(void)
{
    struct sim_machine machine = sim_machine_of(RANKS, 1);
    machine.gpus = 2;
    machine.ranks_without_gpus = 1;
    return machine;
}

static sluice_status launch_well_and_badly(sluice_flow *flow, void *context)
{
    (void)context;
    sluice_module *module = NULL;
    EXPECT(!sluice_module_load(flow, NULL, "text", names, &module) && module);
    const struct {
        struct launch launch;
        const char *complaint;
    } cases[] = {
        {{NULL, SECOND, 1, 1, ""}, "the module is NULL"},
        {{module, -1, 1, 1, ""}, "the kernels 0 to 1, not -1"},
        {{module, 2, 1, 1, ""}, "the kernels 0 to 1, not 2"},
        {{module, SECOND, -1, 1, ""}, "of second: a launch has 0 to 2147483647 blocks, not -1"},
        {{module, SECOND, INT64_C(1) << 31, 1, ""}, "blocks, not 2147483648"},
        {{module, SECOND, 1, 0, ""}, "1 to 1024 threads, not 0"},
        {{module, SECOND, 1, 1025, ""}, "1 to 1024 threads, not 1025"},
        {{module, SECOND, 1, 1, NULL}, "the argument is NULL"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        submit_at(flow, 1, cases[i].launch);
        EXPECT(wait_fails(flow, SLUICE_EINVAL, cases[i].complaint));
    }
    const struct launch largest = {module, SECOND, INT32_MAX, 1024, ""};
    submit_at(flow, 0, largest);
    EXPECT(wait_fails(flow, SLUICE_EINVAL, "this is a CPU body"));
    submit_at(flow, 1, largest);
    return sluice_wait(flow);
}

static void bad_launches_fail_on_every_rank(void **state)
{
    (void)state;
    const struct sim_machine machine = mixed_machine();
    assert_ok(sim_run(&machine, NULL, launch_well_and_badly, NULL, NULL));
}

static bool load_fails(sluice_flow *flow, const char *ptx, const char *const list[],
                       sluice_status status, const char *part)
{
    sluice_module *module = (sluice_module *)flow;
    return sluice_module_load(flow, NULL, ptx, list, &module) == status && !module &&
           strstr(sluice_error_message(), part);
}

static sluice_status load_badly(sluice_flow *flow, void *context)
{
    (void)context;
    EXPECT(load_fails(flow, "text", NULL, SLUICE_EINVAL, "the list of names is empty"));
    EXPECT(load_fails(flow, "text", &names[2], SLUICE_EINVAL, "the list of names is empty"));
    EXPECT(load_fails(flow, NULL, names, SLUICE_EINVAL, "both NULL"));
    sluice_flow_fail(flow, SLUICE_EKERNEL, "an earlier failure");
    EXPECT(load_fails(flow, "text", names, SLUICE_EKERNEL, "an earlier failure"));
    return SLUICE_OK;
}

static sluice_status load_on_a_faulty_gpu(sluice_flow *flow, void *context)
{
    (void)context;
    EXPECT(
        load_fails(flow, "text", names, SLUICE_EDEVICE, "sluice_module_load: a simulated fault"));
    return SLUICE_OK;
}

static void a_load_that_fails_anywhere_fails_everywhere(void **state)
{
    (void)state;
    struct sim_machine machine = mixed_machine();
    assert_ok(sim_run(&machine, NULL, load_badly, NULL, NULL));
    machine.gpu_fails_at = 1e-9;
    assert_ok(sim_run(&machine, NULL, load_on_a_faulty_gpu, NULL, NULL));
}

static void without_gpus_no_image_is_needed(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    sluice_module *module = NULL;
    assert_ok(sluice_flow_create((const char *const[]){"gpus=0", NULL}, &flow));
    assert_ok(sluice_module_load(flow, NULL, NULL, names, &module));
    assert_non_null(module);
    assert_ok(sluice_flow_destroy(flow));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_launches_fail_on_every_rank),
        cmocka_unit_test(a_load_that_fails_anywhere_fails_everywhere),
        cmocka_unit_test(without_gpus_no_image_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
