/* Programs whose time can be worked out by hand, planned on a machine of round figures. */
#include "flow/state.h"
#include "sim/fibers.h"
#include "sim/sim.h"
#include "support/test.h"

#include <math.h>
#include <sluice/sluice.h>
#include <stdio.h>
#include <unistd.h>

static const char machine[] =
    "{\"sluice_profile\": 1, \"machine\": {"
    "\"cores\": {\"count\": 4, \"bytes\": 1e15, \"bandwidth\": 1e15, \"gemm\": [[1, 1e9]]},"
    "\"gpus\": {\"count\": 2, \"bytes\": 1e12, \"bandwidth\": 1e15, \"gemm\": [[1, 1e11]]},"
    "\"links\": {\"to_gpu\": {\"bandwidth\": 4e7}, \"from_gpu\": {\"bandwidth\": 4e7},"
    "\"between_nodes\": {\"latency\": 0.25, \"bandwidth\": 8e6},"
    "\"within_node\": {\"bandwidth\": 8e7},"
    "\"from_file\": {\"bandwidth\": 8e6}, \"to_file\": {\"bandwidth\": 4e6}}}}";

static char profile_setting[] = "profile=/tmp/sluice-plan-XXXXXX";
static char *const profile_path = profile_setting + sizeof "profile";

static sluice_status never_runs(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return sluice_fail(SLUICE_EINVAL, "a body ran");
}

static sluice_status never_fills(void *context, const sluice_tile *tile)
{
    (void)context, (void)tile;
    return sluice_fail(SLUICE_EINVAL, "a fill function ran");
}

static const sluice_kernel kernel = {.name = "work", .cpu = never_runs, .cuda = never_runs};

/* Task t updates tile t mod `tiles`, after reading the one before it if it `relays`. */
struct job {
    int tasks, tiles;
    double flops;
    bool relays;
    int64_t side; /* of a tile; by default 1000, for 8 MB */
    double seconds;
    int64_t bytes;
    sluice_counter counter; /* of `bytes` */
};

static sluice_status work(sluice_flow *flow, void *context)
{
    struct job *job = context;
    const int64_t side = job->side ? job->side : 1000;
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = side,
                                     .cols = side * job->tiles,
                                     .tile_rows = side,
                                     .tile_cols = side,
                                     .grid_rows = 1,
                                     .fill = never_fills};
    sluice_data *A = NULL;
    int64_t start = 0, end = 0;
    assert_ok(sluice_matrix_create(flow, &spec, &A));
    assert_ok(sluice_flow_count(flow, SLUICE_NANOSECONDS, &start));
    for (int t = 0; t < job->tasks; t++)
        sluice_submit(flow, &kernel, SLUICE_UPDATE(A, 0, t % job->tiles),
                      SLUICE_READ(A, 0, (t - (job->relays && t)) % job->tiles),
                      SLUICE_COST(job->flops));
    const sluice_status status = sluice_wait(flow);
    if (status)
        return status;
    assert_ok(sluice_flow_count(flow, SLUICE_NANOSECONDS, &end));
    job->seconds = 1e-9 * (double)(end - start);
    return sluice_flow_count(flow, job->counter, &job->bytes);
}

static sluice_status plan(struct job *job, sluice_plan_spec spec, const char *first,
                          const char *second)
{
    spec.settings = (const char *const[]){profile_setting, first, second, NULL};
    return sluice_plan(&spec, work, job);
}

static const sluice_plan_spec one_rank;

#define assert_takes(job, expected) assert_below(fabs((job).seconds / (expected)-1), 0.01)

static void cores_share_what_is_independent(void **state)
{
    (void)state;
    struct job job = {.tasks = 8, .tiles = 8, .flops = 1e9};
    assert_ok(plan(&job, one_rank, "gpus=0", NULL));
    assert_takes(job, 2);
    assert_ok(plan(&job, one_rank, "gpus=0", "threads=2"));
    assert_takes(job, 4);
    assert_ok(plan(&job, one_rank, "gpus=0", "threads=8")); /* two to a core */
    assert_takes(job, 2);
    job.relays = true;
    assert_ok(plan(&job, one_rank, "gpus=0", NULL));
    assert_takes(job, 8);
}

static void a_message_takes_its_latency_and_its_bytes(void **state)
{
    (void)state;
    struct job job = {
        .tasks = 101, .tiles = 2, .flops = 1e9, .relays = true, .counter = SLUICE_BYTES_NETWORK};
    assert_ok(plan(&job, (sluice_plan_spec){.ranks = 2}, "gpus=0", NULL));
    assert_takes(job, 101 + 100 * 1.25);
    assert_int_equal(job.bytes, 100 * 8000000);
}

static void ranks_of_a_node_divide_its_cores(void **state)
{
    (void)state;
    struct job job = {.tasks = 8, .tiles = 8, .flops = 1e11};
    assert_ok(plan(&job, (sluice_plan_spec){.ranks = 2}, "gpus=0", NULL));
    assert_takes(job, 100);
    assert_ok(plan(&job, (sluice_plan_spec){.ranks = 2, .ranks_per_node = 2}, "gpus=0", NULL));
    assert_takes(job, 200);
}

static void a_gpu_is_held_up_by_its_link_or_its_arithmetic(void **state)
{
    (void)state;
    struct job job = {.tasks = 200, .tiles = 200, .flops = 1e11, .counter = SLUICE_BYTES_TO_GPU};
    assert_ok(plan(&job, one_rank, "gpus=1", NULL));
    assert_takes(job, 200);
    assert_int_equal(job.bytes, 200 * 8000000);
    assert_ok(plan(&job, one_rank, "gpus=2", NULL));
    assert_takes(job, 100);
    job.flops = 1e9;
    assert_ok(plan(&job, one_rank, "gpus=1", NULL));
    assert_takes(job, 200 * 0.2);
}

static void what_spills_takes_the_time_of_the_disk(void **state)
{
    (void)state;
    struct job job = {.tasks = 200, .tiles = 100, .flops = 1, .counter = SLUICE_BYTES_TO_FILE};
    assert_ok(plan(&job, one_rank, "gpus=0", "host-memory=40M"));
    const double written = (double)job.bytes;
    assert_below(190 * 8e6, written + 1); /* at most five tiles stay, each time round */
    job.counter = SLUICE_BYTES_FROM_FILE;
    assert_ok(plan(&job, one_rank, "gpus=0", "host-memory=40M"));
    assert_takes(job, written / 4e6 + (double)job.bytes / 8e6);
}

static void data_needs_no_memory(void **state)
{
    (void)state;
    struct job job = {
        .tasks = 100, .tiles = 100, .flops = 1, .side = 1 << 20, .counter = SLUICE_PEAK_HOST_BYTES};
    assert_ok(plan(&job, one_rank, "gpus=0", NULL));
    assert_int_equal(job.bytes, INT64_C(800) << 40);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    struct job job = {.tasks = 4, .tiles = 1, .flops = 1e18};
    assert_fails(plan(&job, one_rank, "host-memory=1M", "gpus=0"), SLUICE_ENOMEM, "host-memory");
    assert_fails(plan(&job, (sluice_plan_spec){.ranks = -1}, NULL, NULL), SLUICE_EINVAL, "ranks");
    assert_fails(plan(&job, (sluice_plan_spec){.reserved = {&job}}, NULL, NULL), SLUICE_EINVAL,
                 "reserved");
    assert_fails(plan(&job, one_rank, "gpus=0", NULL), SLUICE_EINVAL, "century");
    job = (struct job){.tasks = 800, .tiles = 2, .flops = 1e18, .relays = true};
    assert_fails(plan(&job, one_rank, "hybrid=0", NULL), SLUICE_EINVAL, "century");
    assert_fails(plan(&job, (sluice_plan_spec){.ranks = 2}, "gpus=0", NULL), SLUICE_EINVAL,
                 "century");
    assert_fails(sluice_plan(NULL, work, &job), SLUICE_EINVAL, "NULL");
    assert_fails(sluice_plan(&one_rank, NULL, &job), SLUICE_EINVAL, "NULL");
}

static sluice_status does_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

/* Memory runs short after the first round. Counts the ranks that come to their end. */
static sluice_status work_until_stopped(sluice_flow *flow, void *ended)
{
    static const sluice_kernel idle = {.name = "idle", .cpu = does_nothing};
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .rows = 1, .cols = 8, .tile_rows = 1, .tile_cols = 1, .grid_rows = 1};
    sluice_data *A = NULL;
    sluice_status status = sluice_matrix_create(flow, &spec, &A);
    while (!status) {
        for (int t = 1; t < 1000; t++)
            sluice_submit(flow, &idle, SLUICE_UPDATE(A, 0, t % 8), SLUICE_READ(A, 0, (t - 1) % 8),
                          SLUICE_COST(1e6));
        status = sluice_wait(flow);
        CONTAINER_OF(flow->clock, struct virtual_time, clock)->least_free_bytes = INT64_MAX;
    }
    ++*(int *)ended;
    return status;
}

static void a_simulation_stops_when_memory_runs_short(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 4; ranks += 3) {
        int ended = 0;
        struct sim_machine cluster = sim_machine_of(ranks, 0);
        cluster.least_free_bytes = INT64_MAX;
        assert_fails(sim_run(&cluster, NULL, work_until_stopped, &ended, NULL), SLUICE_ENOMEM,
                     "fewer ranks");
        assert_int_equal(ended, 0);
        cluster.least_free_bytes = 1;
        assert_fails(sim_run(&cluster, NULL, work_until_stopped, &ended, NULL), SLUICE_ENOMEM,
                     "fewer ranks");
        assert_int_equal(ended, ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cores_share_what_is_independent),
        cmocka_unit_test(a_message_takes_its_latency_and_its_bytes),
        cmocka_unit_test(ranks_of_a_node_divide_its_cores),
        cmocka_unit_test(a_gpu_is_held_up_by_its_link_or_its_arithmetic),
        cmocka_unit_test(what_spills_takes_the_time_of_the_disk),
        cmocka_unit_test(data_needs_no_memory),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(a_simulation_stops_when_memory_runs_short),
    };
    unsetenv("SLUICE_GPUS");
    const int file = mkstemp(profile_path);
    if (file < 0 || write(file, machine, strlen(machine)) < 0 || close(file) != 0)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(profile_path);
    return failures;
}
