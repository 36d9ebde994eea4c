/* The probe on GPUs that misbehave. */
#include "base/number.h"
#include "cuda_double/control.h"
#include "probe_node/profiles.h"

static const sluice_probe_spec brief = {.seconds = 0.05, .only = "copy,gemm"};

static json_t *profile_on(const char *gpus, const char *variable, const char *value)
{
    setenv("CUDA_DOUBLE_GPUS", gpus, 1);
    setenv(variable, value, 1);
    cuda_double_restart();
    json_t *profile = profile_with(NULL, brief);
    unsetenv(variable);
    return profile;
}

/* The paced double moves no data, and computes nothing. */
static void notices_every_copy_and_product_that_is_wrong(void **state)
{
    (void)state;
    static const char *const tests[] = {"copy.to_gpu.pinned",
                                        "copy.from_gpu.pinned",
                                        "copy.to_gpu.pageable",
                                        "copy.from_gpu.pageable",
                                        "copy.both_ways",
                                        "copy.within_gpu",
                                        "copy.between_gpus",
                                        "copy.latency.to_gpu",
                                        "gemm.gpu.d",
                                        "gemm.gpu.s",
                                        "gemm.gpu_with_copies.d",
                                        "gemm.gpu_with_copies.s"};
    json_t *profile = profile_on("2", "CUDA_DOUBLE_PACED", "1");
    for (int i = 0; i < COUNT_OF(tests); i++)
        for (int gpu = 0; gpu < 2; gpu++)
            require(count_where(profile, "faults", tests[i], "gpu", gpu) == 1,
                    "GPU %d has not one fault of %s", gpu, tests[i]);
    json_decref(profile);
}

static void skips_copies_that_have_no_direct_way(void **state)
{
    (void)state;
    json_t *profile = profile_on("2", "CUDA_DOUBLE_FAULTS", "no-peers");
    assert_no_faults(profile);
    assert_int_equal(count_of(profile, "skipped", "copy.between_gpus"), 1);
    assert_int_equal(count_of(profile, "figures", "copy.between_gpus"), 0);
    json_decref(profile);
}

static void skips_a_gpu_without_room(void **state)
{
    (void)state;
    json_t *profile = profile_on("1", "SLUICE_GPU_MEMORY", "1M");
    assert_no_faults(profile);
    assert_contains(remark(profile, "skipped", "copy"), "GPU 0 has less than");
    assert_contains(remark(profile, "skipped", "gemm.gpu"), "GPU 0 has less than");
    json_decref(profile);
}

static void names_a_gpu_that_crashes_and_goes_on(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    setenv("CUDA_DOUBLE_GPUS", "1", 1);
    cuda_double_restart();
    assert_ok(sluice_flow_create((const char *const[]){"host-memory=16M", NULL}, &flow));
    cuda_double_crash_after(20);
    json_t *profile = profile_of(flow, brief);
    assert_int_equal(count_where(profile, "faults", "copy", "gpu", 0), 1);
    assert_int_equal(count_where(profile, "faults", "gemm.gpu", "gpu", 0), 1);
    assert_true(count_of(profile, "figures", "gemm.cores.d") > 0);
    assert_null(json_object_get(json_object_get(profile, "machine"), "gpus"));
    json_decref(profile);
    sluice_flow_destroy(flow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notices_every_copy_and_product_that_is_wrong),
        cmocka_unit_test(skips_copies_that_have_no_direct_way),
        cmocka_unit_test(skips_a_gpu_without_room),
        cmocka_unit_test(names_a_gpu_that_crashes_and_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
