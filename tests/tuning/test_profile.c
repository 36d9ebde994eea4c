/* Reading a profile, and the tiles and thresholds that follow from it. */
#include "matrix/matrix.h"
#include "support/test.h"

#include <stdio.h>

#define CORES "\"cores\": {\"count\": 4, \"bytes\": 1e9, \"gemm\": %s}"
#define GPUS "\"gpus\": {\"count\": 1, \"bytes\": 1e9, \"task_seconds\": 1e-5, \"gemm\": %s}"

static sluice_status parse(struct profile *out, const char *cores, const char *gpus,
                           const char *rest)
{
    char text[512];
    snprintf(text, sizeof text, "{\"sluice_profile\": 1, \"machine\": {" CORES ", " GPUS "%s}}",
             cores, gpus, rest);
    return profile_parse(text, out);
}

static void curves_are_interpolated_and_gaps_are_marked_as_assumed(void **state)
{
    (void)state;
    struct profile profile;
    assert_ok(parse(&profile, "[[100, 2e9], [300, 4e9]]", "1e13", ""));
    const struct rate_curve *gemm = &profile.core.in_double[TIMED_GEMM];
    assert_true(rate_at(gemm, 50) == 1e9 && rate_at(gemm, 200) == 3e9 && rate_at(gemm, 1e6) == 4e9);
    assert_true(order_reaching(gemm, 0.75) == 200);
    assert_below(rate_at(&profile.gpu.in_double[TIMED_GEMM], 256), 5e12);
    assert_true(rate_at(&profile.core.in_double[TIMED_POTRF], 200) > 0);
    assert_contains(profile.assumed, "cores.potrf");
    assert_contains(profile.assumed, "links.to_gpu");
    assert_null(strstr(profile.assumed, "cores.gemm,"));
}

static void a_fault_is_named(void **state)
{
    (void)state;
    struct profile profile;
    static const char *const curves[] = {"0", "-1", "\"fast\"", "[]", "[[2, 1], [2, 1]]", "[[1]]"};
    for (int i = 0; i < COUNT_OF(curves); i++)
        assert_fails(parse(&profile, "1e9", curves[i], ""), SLUICE_EINPUT, "machine.gpus.gemm");
    assert_fails(parse(&profile, "1e9", "1e9", ", \"links\": {\"to_gpu\": {\"latency\": -1}}"),
                 SLUICE_EINPUT, "machine.links.to_gpu.latency");
    assert_fails(parse(&profile, "1e9", "1e9", ", \"assumed\": [\"a, b\"]"), SLUICE_EINPUT,
                 "machine.assumed");
    assert_fails(profile_parse("{\"sluice_profile\": 2}", &profile), SLUICE_EINPUT, "only 1");
    assert_fails(profile_parse("{\"sluice_profile\": 1", &profile), SLUICE_EINPUT, "not JSON");
    assert_fails(profile_parse("{\"sluice_profile\": 1, \"machine\": {}}", &profile), SLUICE_EINPUT,
                 "machine.cores.count");
}

static void a_name_is_one_line_of_whole_characters(void **state)
{
    (void)state;
    struct profile profile;
    char name[256];
    snprintf(name, sizeof name, ", \"name\": \"a\\n%0124d\\u20ac\"", 0);
    assert_ok(parse(&profile, "1e9", "1e9", name));
    assert_int_equal(strlen(profile.name), 126);
    assert_memory_equal(profile.name, "a 0", 3);
}

static void panels_are_no_wider_than_a_gpu_needs(void **state)
{
    (void)state;
    struct profile profile;
    struct flow_scale scale = {.gpus = 2};
    assert_int_equal(tile_size_enough(&scale, SLUICE_F64), INT64_MAX);
    scale.profile = &profile;
    assert_ok(parse(&profile, "1e9", "[[2089, 1e9]]", ""));
    assert_int_equal(tile_size_enough(&scale, SLUICE_F64), 2048);
    assert_ok(parse(&profile, "1e9", "[[1, 1e9]]", ""));
    assert_int_equal(tile_size_enough(&scale, SLUICE_F64), 1024);
}

static int64_t tile_with(const char *curve, int gpus, int64_t order)
{
    struct profile profile;
    assert_ok(curve ? parse(&profile, curve, curve, "") : SLUICE_OK);
    const struct flow_scale scale = {.tile = SETTING_AUTO,
                                     .threads = 4,
                                     .gpus = gpus,
                                     .host_bytes = 1024 * GIB,
                                     .work_bytes = 1024 * GIB,
                                     .profile = curve ? &profile : NULL};
    return tile_size_for(&scale, SLUICE_F64, order);
}

static void tiles_grow_where_small_ones_are_slow_but_within_bounds(void **state)
{
    (void)state;
    assert_int_equal(tile_with(NULL, 0, 1440), 144);
    assert_int_equal(tile_with("[[240, 1e9]]", 0, 960), 192);
    assert_int_equal(tile_with("[[1, 1e9]]", 0, 720), 72);
    assert_int_equal(tile_with("[[1e9, 1e9]]", 0, 1152), 576);
    assert_int_equal(tile_with(NULL, 1, 4096), 512);
    assert_int_equal(tile_with("[[1707, 1e9]]", 1, 4096), 1024);
    assert_int_equal(tile_with(NULL, 1, 1 << 20), 4096);
    assert_int_equal(tile_with("[[1, 1e9]]", 1, 1 << 20), 4096);
    assert_int_equal(tile_with("[[1e9, 1e9]]", 1, 1 << 20), 8192);
}

static void fusion_waits_for_the_bytes_of_a_few_launches(void **state)
{
    (void)state;
    struct profile profile;
    assert_int_equal(profile_fusion_bytes(NULL), 512 * KIB);
    assert_ok(parse(&profile, "1e9", "1e9", ", \"links\": {\"from_gpu\": {\"bandwidth\": 5e10}}"));
    assert_in_range(profile_fusion_bytes(&profile), 2000000 - KIB, 2000000);
    profile.from_gpu.bytes_a_second = 1e21;
    assert_int_equal(profile_fusion_bytes(&profile), 8 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(curves_are_interpolated_and_gaps_are_marked_as_assumed),
        cmocka_unit_test(a_fault_is_named),
        cmocka_unit_test(a_name_is_one_line_of_whole_characters),
        cmocka_unit_test(panels_are_no_wider_than_a_gpu_needs),
        cmocka_unit_test(tiles_grow_where_small_ones_are_slow_but_within_bounds),
        cmocka_unit_test(fusion_waits_for_the_bytes_of_a_few_launches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
