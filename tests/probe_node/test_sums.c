/* What the probe works out from its timings, on timings whose answer is known. */
#include "base/number.h"
#include "probe/gemm.h"
#include "probe_node/profiles.h"

#include <math.h>

#define assert_near(value, wanted) assert_below(fabs((value) / (wanted)-1), 1e-9)

/* A unit of the amount takes a millisecond, but a hundred on the very first call. */
static sluice_status pretend(void *context, const struct point *point, int64_t repeats,
                             double *seconds)
{
    int *calls = context;
    *seconds += (double)repeats * point->amount * ((*calls)++ ? 1e-3 : 0.1);
    return SLUICE_OK;
}

static void a_curve_ends_where_it_would_take_too_long(void **state)
{
    (void)state;
    struct point points[] = {{.kind = 0, .amount = 1},
                             {.kind = 0, .amount = 8},
                             {.kind = 0, .amount = 64},
                             {.kind = 0, .amount = 65},
                             {.kind = 1, .amount = 99}};
    static const int trials[] = {3, 3, 0, 0, 3};
    assert_ok(
        points_time(points, COUNT_OF(points), (struct timing_plan){pretend, &(int){0}, 0, 0.01}));
    for (int i = 0; i < COUNT_OF(points); i++)
        assert_int_equal(points[i].trials, trials[i]);
    assert_near(point_times(&points[1]).median, 8e-3);

    struct point late[] = {{.amount = 1}, {.amount = 8}};
    assert_ok(points_time(late, COUNT_OF(late), (struct timing_plan){pretend, &(int){0}, -1, -1}));
    assert_int_equal(late[0].trials, 3);
    assert_int_equal(late[1].trials, 0);
}

/* Products of order 100 to 400, at this rate for each unit of the order, plus a constant one. */
static void add_curve(struct curves *curves, int kind, double constant, double slope)
{
    for (int order = 100; order <= 400; order += 100)
        curves->points[curves->count++] = (struct point){kind, order, constant + slope * order,
                                                         .trials = 3, .seconds = {1, 1, 1}};
}

static void finds_where_a_gpu_pays(void **state)
{
    (void)state;
    struct probe probe = {.figures = json_array(), .skipped = json_array()};
    struct curves cores = {0};
    struct curves resident = {0};
    struct curves copying = {0};
    assert_ok(sluice_flow_create(NULL, &probe.flow));
    add_curve(&cores, PRODUCT, 250, 0);
    add_curve(&resident, PRODUCT, 1000, 0);
    add_curve(&copying, PRODUCT_WITH_COPIES, 0, 1);
    add_curve(&copying, COPIES_ALONE, 0, 2); /* n / 12 flops a byte, so 24 bytes a second */
    offload_record(&probe, &cores, &resident, &copying, IN_DOUBLE, 1);
    assert_near(number_in(json_array_get(probe.figures, 0), "median"), 250);
    const double intensity = number_in(json_array_get(probe.figures, 1), "median");
    assert_near(1 / 1000.0 + 1 / (intensity * 24), 1 / 250.0);
    assert_near(number_in(json_array_get(probe.figures, 2), "median"), 1000 / 24.0);

    cores.count = 0;
    add_curve(&cores, PRODUCT, 2000, 0);
    offload_record(&probe, &cores, &resident, &copying, IN_DOUBLE, 1);
    assert_int_equal(json_array_size(probe.skipped), 2);
    assert_contains(text_in(json_array_get(probe.skipped, 0), "why"), "slower than the cores");
    json_decref(probe.figures);
    json_decref(probe.skipped);
    assert_ok(sluice_flow_destroy(probe.flow));
}

static void digests_medians_without_latency(void **state)
{
    (void)state;
    static const struct {
        const char *test;
        double size, median;
    } figures[] = {
        {"tile.core.gemm", 96, 1e9},      {"tile.core.gemm", 96, 9e9},
        {"tile.core.gemm", 96, 2e9},      {"tile.core.gemm", 24, 5e8},
        {"memory.copy", 0, 3e9},          {"memory.copy", 0, 1e9},
        {"launch.latency", 0, 1e-3},      {"tile.gpu.gemm", 1000, 2e9 / 5e-3},
        {"copy.latency.to_gpu", 0, 1e-5}, {"copy.to_gpu.pinned", 1e6, 1e6 / 11e-5},
        {"copy.to_gpu.pinned", 10, 1e6},
    };
    json_t *profile =
        json_pack("{s:i, s:[], s:[{s:s, s:s, s:i, s:[{s:i}], s:[{s:[i,i], s:i}, {s:[i,i], s:i}]}]}",
                  "sluice_profile", 1, "figures", "hosts", "name", "a", "fingerprint", "b",
                  "free_bytes", 1000, "gpus", "bytes", 500, "ranks", "cores", 0, 1, "threads", 2,
                  "cores", 0, 1, "threads", 2);
    for (int i = 0; i < COUNT_OF(figures); i++)
        json_array_append_new(json_object_get(profile, "figures"),
                              json_pack("{s:s, s:s, s:f, s:f}", "host", "a", "test",
                                        figures[i].test, "size", figures[i].size, "median",
                                        figures[i].median));
    struct profile machine;
    assert_ok(probe_digest(profile));
    assert_ok(profile_from_json(profile, &machine));
    assert_int_equal(machine.core.count, 2);
    assert_near(rate_at(&machine.core.in_double[TIMED_GEMM], 96), 4e9); /* two threads a core */
    assert_near(rate_at(&machine.core.in_double[TIMED_GEMM], 24), 1e9);
    assert_near(machine.core.bytes_a_second, 4e9);
    assert_near(rate_at(&machine.gpu.in_double[TIMED_GEMM], 1000), 2e9 / 4e-3);
    assert_near(machine.to_gpu.bytes_a_second, 1e10);
    assert_near(machine.to_gpu.latency, 1e-5);
    assert_true(machine.between_nodes.bytes_a_second == 0);
    json_decref(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_ends_where_it_would_take_too_long),
        cmocka_unit_test(finds_where_a_gpu_pays),
        cmocka_unit_test(digests_medians_without_latency),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
