/* The cost model's rules, apart from the sizes that tuning will change. */
#include "engine/choice.h"
#include "engine/machine.h"
#include "support/test.h"

enum { LARGE = 50000 };

static bool takes(enum family family, struct shape shape, struct means means)
{
    return choice_is_faster(&(struct call){.family = family, .shape = shape}, means);
}

static const struct shape cube = {LARGE, LARGE, LARGE};

static void gpus_and_serial_libraries_lose_all_large_calls_and_no_small(void **state)
{
    (void)state;
    const struct means all[] = {{.has_gpus = true, .threads = 1, .library_threads = 64},
                                {.threads = 8, .library_threads = NO_THREADS},
                                {.threads = 8, .library_threads = 1, .threads_are_asked = true}};
    const struct shape small = {LEAST_SIZE, LEAST_SIZE, LEAST_SIZE};
    for (int i = 0; i < 3; i++) {
        for (enum family family = 0; family < FAMILIES; family++) {
            assert_true(takes(family, cube, all[i]));
            assert_false(takes(family, small, all[i]));
        }
        assert_false(takes(GETRS, (struct shape){20 * LARGE, 20 * LARGE, 1}, all[i]));
    }
}

static void cores_take_nothing_from_a_library_with_more_or_one_that_was_held(void **state)
{
    (void)state;
    assert_true(takes(POTRF, cube, (struct means){.threads = 8, .library_threads = 8}));
    assert_true(takes(POTRF, cube, (struct means){.threads = 8, .library_threads = 16}));
    assert_false(takes(POTRF, cube, (struct means){.threads = 8, .library_threads = 64}));
    assert_false(takes(POTRF, cube, (struct means){.threads = 8, .library_threads = 1}));
    assert_false(takes(POTRF, cube, (struct means){.threads = 1, .library_threads = NO_THREADS}));
}

static void cores_take_lu_only_with_our_own_kernels(void **state)
{
    (void)state;
    struct means means = {.threads = 8, .library_threads = 8};
    assert_false(takes(GETRF, cube, means));
    means.has_own_kernels = true;
    assert_true(takes(GETRF, cube, means) && takes(POTRF, cube, means));
    assert_false(takes(GETRF, (struct shape){100 * LARGE, 700, 700}, means));
    assert_false(choice_is_faster(
        &(struct call){.family = GETRF, .type = SLUICE_C128, .shape = cube}, means));
    means.library_threads = 1;
    assert_false(takes(GETRF, cube, means));
}

static void cores_leave_the_qr_of_a_thin_matrix(void **state)
{
    (void)state;
    const struct means cores = {.threads = 2, .library_threads = 2};
    assert_false(takes(GEQRF, (struct shape){LARGE, 500, 500}, cores));
    assert_false(takes(GELS, (struct shape){500, LARGE, 500}, cores));
    assert_true(takes(GEQRF, (struct shape){500, LARGE, 500}, cores));
    assert_true(takes(GELS, (struct shape){100 * LARGE, 100, 100}, cores));
}

static void a_short_program_starts_no_flow(void **state)
{
    (void)state;
    const struct means means = {.has_gpus = true, .threads = 64, .library_threads = 64};
    assert_false(choice_repays_start(1e10, means));
    assert_true(choice_repays_start(1e14, means));
}

static void a_profile_moves_the_sizes_for_gpus(void **state)
{
    (void)state;
    const struct call small = {.family = GEMM, .type = SLUICE_F64, .shape = {1500, 1500, 1500}};
    const struct call large = {.family = GEMM, .type = SLUICE_F64, .shape = {3000, 3000, 3000}};
    const struct call huge = {.family = GEMM, .type = SLUICE_F64, .shape = cube};
    struct means means = {.has_gpus = true, .threads = 16, .library_threads = 16};
    assert_true(!choice_is_faster(&small, means) && choice_is_faster(&large, means));
    assert_false(choice_repays_start(1e11, means));

    means.rates = (sluice_rates){.core_flops = 1e9, .gpu_flops = 1e13, .to_gpu_bytes = 1e10};
    assert_true(choice_is_faster(&small, means) && choice_repays_start(1e11, means));
    means.rates.core_flops = 1e11;
    assert_true(!choice_is_faster(&large, means) && choice_is_faster(&huge, means));
    means.rates.gpu_flops = 1e12;
    assert_false(choice_is_faster(&huge, means));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_and_serial_libraries_lose_all_large_calls_and_no_small),
        cmocka_unit_test(cores_take_nothing_from_a_library_with_more_or_one_that_was_held),
        cmocka_unit_test(cores_take_lu_only_with_our_own_kernels),
        cmocka_unit_test(cores_leave_the_qr_of_a_thin_matrix),
        cmocka_unit_test(a_short_program_starts_no_flow),
        cmocka_unit_test(a_profile_moves_the_sizes_for_gpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
