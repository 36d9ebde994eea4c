/* The probe on GPUs, alone or under mpirun. */
#include "base/number.h"
#include "kernels/kernels.h"
#include "probe_node/profiles.h"

#include <sluice/matrix.h>
#include <stdio.h>

enum { ORDER = 64, SKIP = 77 };
static sluice_flow *flow;

static void check_gpus(const json_t *profile)
{
    static const struct {
        const char *test;
        int size;
    } first_points[] = {{"gemm.gpu.d", 32},
                        {"gemm.gpu.s", 32},
                        {"gemm.gpu_with_copies.d", 32},
                        {"gemm.gpu_with_copies.s", 32},
                        {"tile.gpu.potrf", 128}};
    static const char *const copies[] = {"copy.to_gpu.pinned",    "copy.from_gpu.pageable",
                                         "copy.both_ways",        "copy.within_gpu",
                                         "copy.latency.from_gpu", "launch.latency"};
    const json_t *host = json_array_get(json_object_get(profile, "hosts"), 0);
    const json_t *gpus = json_object_get(host, "gpus");
    assert_no_faults(profile);
    assert_int_equal(json_array_size(json_object_get(host, "ranks")), sluice_flow_ranks(flow));
    assert_int_equal(count_of(profile, "figures", "launch.latency"), json_array_size(gpus));
    for (int i = 0; i < COUNT_OF(first_points); i++)
        assert_int_equal(
            count_where(profile, "figures", first_points[i].test, "size", first_points[i].size),
            json_array_size(gpus));
    for (size_t gpu = 0; gpu < json_array_size(gpus); gpu++)
        for (int i = 0; i < COUNT_OF(copies); i++)
            require(count_where(profile, "figures", copies[i], "gpu",
                                number_in(json_array_get(gpus, gpu), "index")),
                    "GPU %zu lacks %s", gpu, copies[i]);
    const int own = sluice_flow_gpus(flow);
    if (sluice_flow_ranks(flow) == 1 && !count_of(profile, "skipped", "copy.between_gpus"))
        assert_int_equal(count_of(profile, "figures", "copy.latency.between_gpus"),
                         own * (own - 1));

    struct profile machine;
    assert_ok(profile_from_json(profile, &machine));
    assert_int_equal(machine.gpu.count, json_array_size(gpus));
    assert_string_equal(machine.assumed, "cores.bandwidth");
}

static void measures_each_gpu_once_and_spares_its_tiles(void **state)
{
    (void)state;
    const sluice_matrix_spec spec = {SLUICE_F64, .rows = ORDER, .cols = ORDER, .tile_rows = ORDER,
                                     .tile_cols = ORDER};
    const struct tile_op seven = {.alpha = 7};
    sluice_data *A = NULL;
    assert_ok(sluice_flow_rest(flow));
    assert_ok(sluice_matrix_create(flow, &spec, &A));
    sluice_submit(flow, &tile_set, SLUICE_WRITE(A, 0, 0), SLUICE_VALUE(seven));

    json_t *profile = profile_of(flow, (sluice_probe_spec){.seconds = 0.2, .only = "copy,gemm"});
    static double tile[ORDER * ORDER];
    assert_ok(sluice_read(flow, A, 0, 0, tile, sizeof tile));
    for (int i = 0; i < ORDER * ORDER; i++)
        assert_true(tile[i] == (i % (ORDER + 1) ? 0 : 7));
    if (profile)
        check_gpus(profile);
    json_decref(profile);
}

int main(void)
{
    if (sluice_flow_join((const char *const[]){"host-memory=32M", NULL}, &flow)) {
        fprintf(stderr, "%s\n", sluice_error_message());
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measures_each_gpu_once_and_spares_its_tiles)};
    const int without_gpu = getenv("SLUICE_TEST_REQUIRE_GPU") ? 1 : SKIP;
    const int outcome =
        sluice_flow_gpus(flow) ? cmocka_run_group_tests(tests, NULL, NULL) : without_gpu;
    return sluice_flow_destroy(flow) ? 1 : outcome;
}
