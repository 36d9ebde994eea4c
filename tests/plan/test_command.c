/* `sluice plan`, against real runs of `sluice bench`. */
#include "cli/run.h"

#include <math.h>
#include <stdio.h>

static const char *const methods[] = {"cholesky", "lu", "qr", "gemm"};

static void write_profile(void)
{
    file_write("node.json", "{\"sluice_profile\": 1, \"machine\": {\"name\": \"a small node\","
                            "\"cores\": {\"count\": 2, \"bytes\": 1e9, \"gemm\": 1e10},"
                            "\"gpus\": {\"count\": 2, \"bytes\": 1e9, \"gemm\": 1e12},"
                            "\"links\": {\"between_gpus\": {\"bandwidth\": 1e11}}}}");
}

/* The plan is made by the first of the launcher's ranks. */
static void compare_with_a_run(const char *method, int wanted_ranks, const char *budget)
{
    static const char *const keys[] = {"tile",           "bytes.network",   "bytes.to_gpu",
                                       "bytes.from_gpu", "bytes.from_file", "bytes.to_file"};
    const int ranks = ranks_or_one(wanted_ranks);
    char arguments[160];
    snprintf(arguments, sizeof arguments,
             "%s -n 420 --threads 1 --gpus %d --profile node.json --json %s", method,
             has_double() ? 2 : 0, budget);
    const struct outcome *outcome = run(ranks, "sluice bench %s --repeat 1", arguments);
    assert_succeeded(outcome);
    double real[6];
    for (int i = 0; i < 6; i++)
        real[i] = number_at(outcome, keys[i]);

    outcome = run(1, "sluice plan %s --ranks %d", arguments, ranks);
    assert_succeeded(outcome);
    assert_int_equal(real[1] > 0, ranks > 1);
    assert_int_equal(real[4] > 0, strstr(budget, "host-memory") != NULL);
    for (int i = 0; i < 6; i++) {
        /* Evictions depend on what has finished, and LU's messages on its pivots. */
        const bool is_exact = i == 0 || (i == 1 ? strcmp(method, "lu") != 0 : !real[4]);
        const double planned = number_at(outcome, keys[i]);
        require(fabs(planned - real[i]) <= (is_exact ? 0 : 0.2 * real[i]), "%s is %.0f, not %.0f",
                keys[i], planned, real[i]);
    }
}

static void bytes_are_those_of_a_real_run(void **state)
{
    (void)state;
    write_profile();
    for (int i = 0; i < 4; i++) {
        compare_with_a_run(methods[i], 3 + i % 2, "--tile 48 --gpu-memory 64M");
        compare_with_a_run(methods[i], 2, "--host-memory 320K --gpu-memory 512K");
    }
}

static void each_plan_is_the_same_and_below_the_peak(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        static const char command[] =
            "sluice plan %s -n 12000 --ranks 6 --profile keeneland --json";
        const double seconds = number_at(run(1, command, methods[i]), "seconds");
        const struct outcome *outcome = run(1, command, methods[i]);
        assert_true(number_at(outcome, "seconds") == seconds);
        assert_below(number_at(outcome, "gflops"), 6 * (3 * 302 + 12 * 10.7));
        assert_below(302, number_at(outcome, "gflops"));
        assert_int_equal(number_at(outcome, "nodes"), 6);
        assert_contains(outcome->out, "\"gpus.gemm\"");
    }
}

/* The triangle of order 40000 has 6.4 GB, and a node has 0.9 GB for it. */
static void the_fewest_nodes_are_the_first_that_do_not_spill(void **state)
{
    (void)state;
    write_profile();
    for (int i = 0; i < 4; i++) {
        static const char command[] =
            "sluice plan %s -n %d --tile 800 --gpus 0 --profile node.json --ranks %d --json";
        const int n = i ? 20000 : 40000;
        const struct outcome *outcome = run(1, command, methods[i], n, 1);
        const int fewest = (int)number_at(outcome, "fewest_nodes");
        assert_below(number_at(outcome, "peak_bytes.host"), 0.9e9 + 1);
        assert_below(i == 0 ? 7 : i == 3 ? 10 : 3, fewest);

        outcome = run(1, command, methods[i], n, fewest);
        assert_int_equal(number_at(outcome, "bytes.to_file"), 0);
        assert_int_equal(number_at(outcome, "fewest_nodes"), fewest);
        outcome = run(1, command, methods[i], n, fewest - 1);
        assert_below(0, number_at(outcome, "peak_bytes.file"));
        assert_int_equal(number_at(outcome, "fewest_nodes"), fewest);
    }
}

static void the_limit_is_named(void **state)
{
    (void)state;
    static const char command[] = "sluice plan cholesky -n 30000 --profile keeneland --json %s";
    assert_string_equal(text_at(run(1, command, ""), "limited_by"), "gpus");
    assert_string_equal(text_at(run(1, command, "--gpus 0"), "limited_by"), "cores");
    assert_string_equal(text_at(run(1, command, "--host-memory 1G"), "limited_by"), "file");

    const struct outcome *outcome = run(1, "sluice plan gemm -n 9000 --profile h100x4");
    assert_succeeded(outcome);
    assert_contains(outcome->out, "H100");
    assert_contains(outcome->out, "\nlimited by ");
    assert_contains(outcome->out, "\nfewest nodes    1 ");
    assert_contains(outcome->out, "\nassumed ");
}

static double seconds_with(const char *hybrid, const char *arguments)
{
    return number_at(run(1, "%s sluice plan %s --json", hybrid, arguments), "seconds");
}

static void cores_help_gpus_only_where_that_is_faster(void **state)
{
    (void)state;
    static const char helped[] = "gemm -n 9000 --profile keeneland";
    static const char *const left_alone[] = {"gemm -n 30000 --profile h100x4",
                                             "gemm -n 9000 --profile keeneland --threads 24"};
    assert_below(seconds_with("", helped), 0.95 * seconds_with("SLUICE_HYBRID=0", helped));
    for (int i = 0; i < 2; i++)
        assert_true(seconds_with("", left_alone[i]) ==
                    seconds_with("SLUICE_HYBRID=0", left_alone[i]));
}

static void the_trace_has_every_task_of_every_rank(void **state)
{
    (void)state;
    assert_succeeded(run(1, "sluice plan cholesky -n 6000 --tile 1000 --ranks 4 --gpus 0 "
                            "--profile keeneland --trace trace.json"));
    char *text = file_read("trace.json", NULL);
    json_t *trace = json_loads(text, 0, NULL);
    assert_non_null(trace);
    assert_int_equal(occurrences(text, "\"name\":\"potrf\""), 6);
    assert_int_equal(occurrences(text, "\"name\":\"gemm\""), 6 * 5 * 4 / 6);
    assert_int_equal(occurrences(text, "process_name"), 4);
    json_decref(trace);
    free(text);
}

static void bad_profiles_and_options_are_refused(void **state)
{
    (void)state;
    static const struct {
        const char *arguments;
        int status;
        const char *part;
    } cases[] = {
        {"lu --profile keeneland", 2, "needs a size"},
        {"svd -n 10", 2, "not available"},
        {"lu -n 100", 2, "sluice probe"},
        {"lu -n 100 --profile summit", 2, "keeneland"},
        {"lu -n 100 --profile .", 2, "directory"},
        {"lu -n 100 --profile cut.json", 2, "not JSON"},
        {"lu -n 100 --profile slow.json", 2, "cores.gemm"},
        {"lu -n 100 --profile keeneland --ranks 0", 2, "--ranks"},
        {"lu -n 100 --profile keeneland --ranks-per-node x", 2, "--ranks-per-node"},
        {"lu -n 100 --profile keeneland --repeat 2", 2, "--repeat"},
        {"lu -n 100 --profile keeneland --trace cut.json", 2, "no trace"},
        {"lu -n 9000 --profile keeneland --tile 3000 --host-memory 1M", 3, "host-memory"},
        {"lu -n 100000000 --profile keeneland --tile 10", 3, "--tile"},
    };
    file_write("cut.json", "{\"sluice_profile\": 1, \"mach");
    file_write("slow.json", "{\"sluice_profile\": 1, \"machine\": "
                            "{\"cores\": {\"count\": 2, \"bytes\": 1e9, \"gemm\": -1}}}");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(
            run(1, "SLUICE_PROFILE= SLUICE_CACHE=$PWD sluice plan %s", cases[i].arguments),
            cases[i].status, cases[i].part);
}

int main(int argc, char *argv[])
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_are_those_of_a_real_run),
        cmocka_unit_test(each_plan_is_the_same_and_below_the_peak),
        cmocka_unit_test(the_fewest_nodes_are_the_first_that_do_not_spill),
        cmocka_unit_test(the_limit_is_named),
        cmocka_unit_test(cores_help_gpus_only_where_that_is_faster),
        cmocka_unit_test(the_trace_has_every_task_of_every_rank),
        cmocka_unit_test(bad_profiles_and_options_are_refused),
    };
    run_setup(argc, argv);
    unsetenv("SLUICE_GPUS"); /* planned GPUs need no hardware, and real runs name their count */
    if (argc > 1 || has_double()) /* the others start no real run */
        cmocka_set_test_filter("bytes_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
