/* Each fault that is planted in a made-up cluster is found, alone; noise is not. */
#include "probe/probe.h"
#include "probe_report/cluster.h"
#include "support/test.h"

static json_t *healthy(int hosts)
{
    return cluster_profile((struct cluster){hosts, 0.05, 1});
}

/* No finding if `kind` is NULL, and else only one. It frees the profile. */
static void expect_finding(json_t *profile, const char *kind, const char *host, const char *words)
{
    assert_ok(probe_diagnose(profile));
    const json_t *findings = json_object_get(profile, "findings");
    require(json_is_array(findings) && json_array_size(findings) == (kind != NULL),
            "wanted %s, but found %s", kind ? kind : "nothing", json_dumps(findings, 0));
    if (kind) {
        const char *named = json_string_value(at_path(findings, "0/host"));
        assert_string_equal(json_string_value(at_path(findings, "0/kind")), kind);
        assert_string_equal(named ? named : "", host);
        assert_contains(json_string_value(at_path(findings, "0/text")), words);
        assert_true(json_string_length(at_path(findings, "0/remedy")) > 20);
    }
    json_decref(profile);
}

static void expect_nothing(json_t *profile)
{
    expect_finding(profile, NULL, NULL, NULL);
}

static void noise_raises_no_alarm(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 120; seed++) {
        const int hosts = 1 + (int)seed % 12;
        expect_nothing(cluster_profile((struct cluster){hosts, 0.02 * (seed % 19), seed}));
    }
    expect_nothing(cluster_profile((struct cluster){60, 1.0, 7}));
}

static void one_bad_trial_raises_no_alarm(void **state)
{
    (void)state;
    json_t *profile = healthy(8);
    for (size_t i = 0; i < json_array_size(at_path(profile, "figures")); i += 37) {
        const json_t *figure = json_array_get(at_path(profile, "figures"), i);
        const double times = strcmp(json_string_value(at_path(figure, "unit")), "s") ? 0.1 : 10;
        if (strcmp(json_string_value(at_path(figure, "unit")), "share") == 0)
            continue; /* its trials are threads */
        json_real_set(at_path(figure, "worst"), times * json_real_value(at_path(figure, "worst")));
        json_object_set((json_t *)figure, "median", at_path(figure, "worst"));
    }
    expect_nothing(profile);
}

static void slow_parts_are_named(void **state)
{
    (void)state;
    static const struct {
        const char *test, *peer;
        int gpu;
        double times;
        const char *kind, *host, *words;
    } cases[] = {
        {"gemm.cores.d", NULL, -1, 1.5, "slow_node", "n3", "n3 multiplies matrices"},
        {"gemm.cpu_share", NULL, -1, 3, "busy_node", "n3", "only 33% of its cores' time on n3"},
        {"memory.copy", NULL, -1, 2, "slow_node", "n3", "n3 copies memory"},
        {"disk.read", NULL, -1, 4, "slow_node", "n3", "scratch disk"},
        {"gemm.gpu.d", NULL, 1, 1.4, "slow_gpu", "n3", "GPU 1 of n3 multiplies matrices at 4."},
        {"copy.to_gpu.pinned", NULL, 0, 2, "slow_link", "n3", "GPU 0 of n3 uploads"},
        {"pair.bandwidth", NULL, -1, 2, "slow_link", "n3", "with 7 of 7 other nodes"},
        {"pair.latency", NULL, -1, 5, "slow_link", "n3", "latency"},
        {"pair.bandwidth", "n5", -1, 2, "slow_link", "", "between n5 and n3"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_t *profile = healthy(8);
        cluster_slow_down(profile, cases[i].test, "n3", cases[i].peer, cases[i].gpu,
                          cases[i].times);
        expect_finding(profile, cases[i].kind, cases[i].host, cases[i].words);
    }
}

static void a_slow_node_is_found_among_few(void **state)
{
    (void)state;
    json_t *lone = healthy(1);
    cluster_slow_down(lone, "gemm.cores.d", NULL, NULL, -1, 3);
    for (size_t i = 0; i < json_array_size(at_path(lone, "figures")); i++) {
        json_t *figure = json_array_get(at_path(lone, "figures"), i);
        if (json_integer_value(at_path(figure, "rank")) == 0 &&
            strcmp(json_string_value(at_path(figure, "test")), "gemm.cores.d") == 0) {
            set_path(figure, "median", "8e10");
            set_path(figure, "best", "8e10");
        }
    }
    expect_finding(lone, "slow_node", "n0", "Rank 1 of n0 multiplies");
    for (int hosts = 2; hosts <= 5; hosts++) {
        json_t *profile = healthy(hosts);
        cluster_slow_down(profile, "gemm.cores.d", "n0", NULL, -1, 2);
        expect_finding(profile, "slow_node", "n0", "n0 multiplies");
        profile = healthy(hosts + 1);
        cluster_slow_down(profile, "pair.bandwidth", "n0", NULL, -1, 4);
        expect_finding(profile, "slow_link", "n0", "link of n0");
    }
}

static void other_hardware_may_be_slower(void **state)
{
    (void)state;
    json_t *profile = healthy(8);
    set_path(profile, "hosts/3/cpu", "\"An older CPU\"");
    set_path(profile, "hosts/4/gpus/1/name", "\"An older GPU\"");
    cluster_slow_down(profile, "gemm.cores.d", "n3", NULL, -1, 3);
    cluster_slow_down(profile, "gemm.gpu.d", "n4", NULL, 1, 3);
    expect_nothing(profile);
}

static json_t *changed(int hosts, const char *path, const char *json)
{
    json_t *profile = healthy(hosts);
    set_path(profile, path, json);
    return profile;
}

static void shared_cores_are_found(void **state)
{
    (void)state;
    json_t *profile = changed(3, "hosts/1/ranks/0/cores", "[2]");
    set_path(profile, "hosts/1/ranks/1/cores", "[2]");
    expect_finding(profile, "shared_core", "n1", "2 ranks share 1 core");
    expect_finding(changed(1, "hosts/0/ranks/1/threads", "5"), "shared_core", "n0",
                   "the 5 threads of rank 1 take turns on 2 CPUs");

    profile = changed(3, "hosts/1/ranks/0/cores", "[0, 1, 2, 3]"); /* unbound, with room for all */
    set_path(profile, "hosts/1/ranks/1/cores", "[0, 1, 2, 3]");
    expect_nothing(profile);
}

static void far_gpus_and_generic_kernels_are_found(void **state)
{
    (void)state;
    expect_finding(changed(3, "hosts/2/ranks/0/gpus", "[1]"), "far_gpu", "n2",
                   "rank 4 runs on NUMA node 0, but its GPU 1 is on node 1");
    expect_nothing(changed(3, "hosts/2/gpus/1/numa", "null"));

    expect_finding(changed(3, "hosts/0/blas/kernel", "\"Prescott\""), "generic_blas", "n0",
                   "Prescott");
    json_t *profile = changed(3, "hosts/0/blas/kernel", "\"Nehalem\"");
    set_path(profile, "hosts/0/vector", "\"sse2\"");
    expect_nothing(profile);

    expect_nothing(changed(1, "hosts/0/blas", "{\"name\": \"MKL\"}"));
    profile = changed(1, "hosts/0/blas", "{\"name\": \"libblas.so.3\"}");
    cluster_slow_down(profile, "gemm.cores.d", NULL, NULL, -1, 20);
    expect_finding(profile, "generic_blas", "", "libblas.so.3 seems to run a generic kernel");
}

static void tcp_is_a_fault_only_beside_something_faster(void **state)
{
    (void)state;
    expect_finding(changed(1, "mpi/transport", "\"tcp\""), "tcp", "", "uses TCP within a node");
    expect_finding(changed(4, "mpi/transport", "\"tcp\""), "tcp", "", "mlx5_0");
    expect_finding(changed(4, "mpi/transport_within_node", "\"tcp\""), "tcp", "", "within a node");

    json_t *profile = changed(4, "mpi/transport", "\"tcp\"");
    set_path(profile, "hosts/2/fabrics", "[]");
    expect_nothing(profile);

    profile = healthy(1);
    cluster_slow_down(profile, "mpi.latency.within_node", NULL, NULL, -1, 30);
    expect_finding(profile, "tcp", "", "seems to use TCP");
}

static void wrong_data_is_told_once(void **state)
{
    (void)state;
    expect_finding(changed(2, "faults",
                           "[{\"test\": \"copy.within_gpu\", \"host\": \"n1\", \"gpu\": 1,"
                           "  \"size\": 8, \"text\": \"byte 5 differs\"},"
                           " {\"test\": \"copy.within_gpu\", \"host\": \"n1\", \"gpu\": 1,"
                           "  \"size\": 16, \"text\": \"byte 9 differs\"}]"),
                   "wrong_data", "n1", "on n1, GPU 1: byte 5 differs");
    expect_finding(changed(2, "faults",
                           "[{\"test\": \"copy.both_ways\", \"host\": \"n1\", \"gpu\": 1},"
                           " {\"test\": \"gemm.gpu.d\", \"host\": \"n1\", \"gpu\": 1},"
                           " {\"test\": \"gemm.gpu.s\", \"host\": \"n1\", \"gpu\": 1}]"),
                   "wrong_data", "n1", "So did 2 more tests");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_raises_no_alarm),
        cmocka_unit_test(one_bad_trial_raises_no_alarm),
        cmocka_unit_test(slow_parts_are_named),
        cmocka_unit_test(a_slow_node_is_found_among_few),
        cmocka_unit_test(other_hardware_may_be_slower),
        cmocka_unit_test(shared_cores_are_found),
        cmocka_unit_test(far_gpus_and_generic_kernels_are_found),
        cmocka_unit_test(tcp_is_a_fault_only_beside_something_faster),
        cmocka_unit_test(wrong_data_is_told_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
