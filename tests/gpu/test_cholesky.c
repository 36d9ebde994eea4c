/* Cholesky on GPUs with the default budget, against LAPACK. */
#include "gpu/checks.h"

static void own_tiles_with_a_ragged_last_one(void **state)
{
    (void)state;
    check_every_type(rig.flow, (struct cholesky_case){.n = 101, .nrhs = 50, .tile = 24});
    assert_true(rig_count(SLUICE_BYTES_TO_GPU) > 0);
}

static void arrays_in_every_kind_of_memory(void **state)
{
    (void)state;
    for (enum home home = PAGEABLE; home < HOME_COUNT; home++) {
        struct cholesky_case shape = {
            .n = 61, .nrhs = 3, .tile = 18, .storage = WHOLE_ARRAY, .memory = memory_of(home)};
        check_every_type(rig.flow, shape);
        shape.type = SLUICE_F64;
        shape.part = SLUICE_LOWER;
        shape.storage = LOCAL_ARRAY;
        assert_ok(cholesky_check(rig.flow, &shape));
    }
}

static void an_array_on_the_only_gpu_is_used_in_place(void **state)
{
    (void)state;
    if (rig.gpu_count > 1 || sluice_flow_ranks(rig.flow) > 1)
        skip();
    const int64_t before = rig_count(SLUICE_BYTES_TO_GPU);
    const struct cholesky_case test = {.type = SLUICE_F64,
                                       .part = SLUICE_UPPER,
                                       .n = 90,
                                       .nrhs = 2,
                                       .tile = 40,
                                       .storage = WHOLE_ARRAY,
                                       .memory = memory_of(ON_GPU)};
    assert_ok(cholesky_check(rig.flow, &test));
    assert_int_equal(rig_count(SLUICE_BYTES_TO_GPU), before);
}

static void empty_tiny_and_single_tiles(void **state)
{
    (void)state;
    check_every_type(rig.flow, (struct cholesky_case){.n = 0, .nrhs = 1});
    check_every_type(rig.flow, (struct cholesky_case){.n = 1, .nrhs = 1});
    check_every_type(rig.flow, (struct cholesky_case){.n = 5, .nrhs = 2, .tile = 1});
    check_every_type(rig.flow, (struct cholesky_case){.n = 150, .nrhs = 1});
}

static void a_bad_pivot_is_named_and_the_flow_goes_on(void **state)
{
    (void)state;
    struct cholesky_case shape = {.n = 70, .nrhs = 1, .tile = 20};
    check_bad_pivots(rig.flow, shape, (const int[]){1, 20, 21, 47, 70, 0});
    shape.storage = WHOLE_ARRAY;
    shape.memory = memory_of(ON_GPU);
    check_bad_pivots(rig.flow, shape, (const int[]){33, 0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_tiles_with_a_ragged_last_one),
        cmocka_unit_test(arrays_in_every_kind_of_memory),
        cmocka_unit_test(an_array_on_the_only_gpu_is_used_in_place),
        cmocka_unit_test(empty_tiny_and_single_tiles),
        cmocka_unit_test(a_bad_pivot_is_named_and_the_flow_goes_on),
    };
    rig_open(NULL);
    return rig_close(cmocka_run_group_tests(tests, NULL, NULL));
}
