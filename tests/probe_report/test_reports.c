/* `probe show`, `--expect` and `probe compare`, on made-up clusters. */
#include "cli/run.h"
#include "probe/probe.h"
#include "probe_report/cluster.h"

#include <math.h>

static json_t *exact(int hosts)
{
    return cluster_profile((struct cluster){.hosts = hosts});
}

/* It frees the profile. */
static void save(json_t *profile, const char *path)
{
    assert_ok(probe_diagnose(profile));
    assert_int_equal(json_dump_file(profile, path, 0), 0);
    json_decref(profile);
}

static const char *text_of(const json_t *value, const char *path)
{
    const char *text = json_string_value(at_path(value, path));
    require(text, "no text at %s", path);
    return text;
}

static void the_summary_table_and_page_hold_the_figures(void **state)
{
    (void)state;
    json_t *profile = exact(4);
    const int figures = (int)json_array_size(at_path(profile, "figures"));
    cluster_slow_down(profile, "pair.bandwidth", "n2", NULL, -1, 3);
    set_path(profile, "skipped",
             "[{\"test\": \"disk.write\", \"host\": \"n1\", \"why\": \"full\"}]");
    save(profile, "a.json");

    const struct outcome *outcome = run(1, "sluice probe show a.json --csv a.csv --html a.html");
    assert_succeeded(outcome);
    assert_contains(outcome->out, "4 nodes with 8 ranks");
    assert_contains(outcome->out,
                    "n = 4096  78.8 GFlop/s     78.8     78.8\n"); /* 80 * 4096 / 4160 */
    assert_contains(outcome->out, " 8 GB/s        4       12\n");
    assert_contains(outcome->out, "disk.write on n1: full");
    assert_contains(outcome->out, "The network link of n2 is slow");

    char *table = file_read("a.csv", NULL);
    assert_int_equal(occurrences(table, "\n"), 1 + figures);
    assert_contains(table, "\npair.bandwidth,n3,n2,,,,,6,,,B/s,4e+09,4e+09,4e+09,3\n");
    free(table);

    char *page = file_read("a.html", NULL);
    assert_int_equal(occurrences(page, "<rect"), 2 * 4 * 3);
    assert_int_equal(occurrences(page, "<title>n3 to n2: 4 GB/s</title>"), 2);
    assert_int_equal(occurrences(page, "<polyline"), 3);
    assert_int_equal(occurrences(page, "<i class='warning' title='n2'>"), 1);
    assert_contains(page, "GPU 1: Some GPU, 16 GiB");
    static const char *const never[] = {"src=", "href=", "url(", "<script", "nan", "inf"};
    for (size_t i = 0; i < sizeof never / sizeof *never; i++)
        assert_int_equal(occurrences(page, never[i]), 0);
    free(page);
}

static void a_large_heat_map_keeps_its_slowest_pair(void **state)
{
    (void)state;
    json_t *profile = exact(130);
    cluster_slow_down(profile, "pair.bandwidth", "n100", "n7", -1, 12);
    save(profile, "a.json");
    const struct outcome *outcome = run(1, "sluice probe show a.json --html - --quiet");
    assert_succeeded(outcome);
    assert_int_equal(occurrences(outcome->out, "<title>n100 to n7: 1 GB/s</title>"), 2);
    assert_below(occurrences(outcome->out, "<rect"), 2 * 64 * 64);
    assert_string_equal(outcome->err, "");
}

static void add_to_every_string(json_t *value, const char *key)
{
    if (json_is_string(value) && strcmp(key, "test") != 0 && strcmp(key, "unit") != 0) {
        json_t *longer = json_sprintf("=<u>'\"&,\033[1m\n\u202c%s", json_string_value(value));
        json_string_set(value, json_string_value(longer));
        json_decref(longer);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        add_to_every_string(json_array_get(value, i), key);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        add_to_every_string(json_object_iter_value(at), json_object_iter_key(at));
}

static void text_stays_text(void **state)
{
    (void)state;
    save(exact(3), "plain.json");
    json_t *profile = exact(3);
    cluster_slow_down(profile, "gemm.cores.d", "n1", NULL, -1, 3);
    set_path(profile, "skipped", "[{\"test\": \"<u>\", \"host\": \"n1\", \"why\": \"full\"}]");
    set_path(profile, "figures/0/test", "\"<u>\"");
    set_path(profile, "figures/0/unit", "\"<u>\"");
    assert_ok(probe_diagnose(profile));
    json_t *copy = json_deep_copy(profile); /* whose strings are not shared */
    add_to_every_string(copy, "");
    assert_int_equal(json_dump_file(copy, "a.json", 0), 0);
    json_decref(copy);
    json_decref(profile);

    const struct outcome *outcome =
        run(1, "sluice probe compare plain.json a.json && "
               "sluice probe show a.json --csv a.csv --html a.html --expect plain.json");
    assert_int_equal(outcome->status, 3);
    assert_contains(outcome->out, "FAIL      =<u>'\"&,?[1m??n1");
    assert_null(strstr(outcome->out, "\033"));
    assert_null(strstr(outcome->out, "\u202c"));

    char *page = file_read("a.html", NULL);
    assert_null(strstr(page, "<u>"));
    assert_null(strstr(page, "'\"&"));
    assert_contains(page, "=&#60;u&#62;&#39;&#34;&#38;,?[1m??n1");
    free(page);
    char *table = file_read("a.csv", NULL);
    assert_contains(table, "\ndisk.read,\"'=<u>'\"\"&,?[1m??n1\",,");
    free(table);
}

/* The one failure among 4 hosts and their GPUs. It frees the profile. */
static void expect_failure(json_t *profile, const char *verdict, const char *words)
{
    save(profile, "new.json");
    const struct outcome *outcome = run(1, "sluice probe show new.json --expect good.json --json");
    assert_int_equal(outcome->status, 3);
    assert_contains(outcome->err, "error: 1 of 1");
    const json_t *failed = at_path(at_path(outcome->json, "expect/verdicts"), verdict);
    assert_true(json_is_false(at_path(failed, "passed")));
    assert_string_equal(text_of(failed, "host"), "n2");
    assert_contains(text_of(failed, "failures/0"), words);
}

static json_t *slowed(const char *test, int gpu, double times)
{
    json_t *profile = exact(4);
    cluster_slow_down(profile, test, "n2", NULL, gpu, times);
    return profile;
}

static json_t *without(const char *test, int least_size)
{
    json_t *profile = slowed("gemm.cores.d", -1, least_size ? 2 : 1);
    json_t *figures = at_path(profile, "figures");
    for (size_t i = json_array_size(figures); i-- > 0;) {
        const json_t *figure = json_array_get(figures, i);
        if (!strcmp(text_of(figure, "test"), test) && !strcmp(text_of(figure, "host"), "n2") &&
            json_integer_value(at_path(figure, "size")) >= least_size)
            json_array_remove(figures, i);
    }
    return profile;
}

static void each_host_and_gpu_passes_or_fails(void **state)
{
    (void)state;
    save(exact(2), "good.json");
    expect_failure(slowed("gemm.cores.d", -1, 1 / 0.89), "6", "11% worse");
    expect_failure(slowed("gemm.gpu.d", 1, 2), "8", "3.11 TFlop/s, 50% worse");
    expect_failure(slowed("pair.latency", -1, 2), "6", "3 us, 100% worse");
    expect_failure(without("disk.read", 0), "6", "disk.read was not measured");
    expect_failure(without("gemm.cores.d", 4096), "6", "75.3 GFlop/s, 50% worse");

    json_t *profile = exact(4);
    set_path(profile, "hosts/2/memory_bytes", "34359738368");
    expect_failure(profile, "6", "memory: 32 GiB, where the reference has 64 GiB");
    profile = exact(4);
    json_array_remove(at_path(profile, "hosts/2/gpus"), 1);
    expect_failure(profile, "6", "GPUs: 1, where the reference has 2");
    profile = exact(4);
    set_path(profile, "faults", "[{\"test\": \"copy.within_gpu\", \"host\": \"n2\", \"gpu\": 0}]");
    expect_failure(profile, "7", "copy.within_gpu failed");

    save(slowed(NULL, -1, 1.09), "new.json");
    const struct outcome *outcome = run(1, "sluice probe show new.json --expect good.json");
    assert_succeeded(outcome);
    assert_int_equal(occurrences(outcome->out, "\npass "), 12);
    assert_int_equal(run(1, "sluice probe show new.json --expect good.json --tolerance 5")->status,
                     3);
    save(slowed(NULL, -1, 0.5), "new.json");
    assert_succeeded(run(1, "sluice probe show new.json --expect good.json --tolerance 0"));
    save(exact(1), "new.json"); /* a node alone has no pairs */
    assert_succeeded(run(1, "sluice probe show new.json --expect good.json"));

    profile = exact(2);
    set_path(profile, "figures", "[]");
    save(profile, "good.json");
    outcome = run(1, "sluice probe show new.json --expect good.json");
    assert_int_equal(outcome->status, 2);
    assert_contains(outcome->err, "nothing is judged");
}

static void a_comparison_shows_what_changed(void **state)
{
    (void)state;
    save(exact(5), "a.json");
    json_t *profile = slowed("gemm.gpu.d", 1, 2);
    cluster_slow_down(profile, "disk.read", NULL, NULL, -1, 4);
    cluster_slow_down(profile, "pair.latency", NULL, NULL, -1, 0.5);
    set_path(profile, "hosts/1/blas/kernel", "\"Zen\"");
    save(profile, "b.json");

    const struct outcome *outcome = run(1, "sluice probe compare a.json b.json");
    assert_succeeded(outcome);
    assert_contains(outcome->out, "kernel Haswell -> OpenBLAS 0.3.21, kernel Zen\n          on n1");
    assert_contains(outcome->out, "2 GB/s      500 MB/s   -75%  worse");
    assert_contains(outcome->out, "1.5 us        750 ns   -50%  better");
    assert_contains(outcome->out, "\n  n2, GPU 1 ");
    assert_int_equal(occurrences(outcome->out, "  worse"), 2);
    assert_contains(outcome->out, "only in A the hosts n4");
    assert_contains(outcome->out, "only in B GPU 1 of n2");

    outcome = run(1, "sluice probe compare b.json a.json --json");
    assert_string_equal(text_of(outcome->json, "tests/2/test"), "disk.read");
    assert_below(fabs(json_number_value(at_path(outcome->json, "tests/2/change")) - 3), 1e-9);

    outcome = run(1, "sluice probe compare a.json a.json");
    assert_int_equal(occurrences(outcome->out, "+0%\n"), 11);
    assert_null(strstr(outcome->out, "only in"));
}

static void bad_profiles_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"sluice_profile", "2", "of version 2"},
        {"sluice_profile", "null", "is not a profile"},
        {"hosts", "[]", "has no hosts"},
        {"findings", "3", "no list \"findings\""},
        {"hosts/0/name", "7", "hosts[0] has no name"},
        {"figures/1/median", "\"fast\"", "figures[1] has no valid \"median\""},
        {"figures/1/host", "\"n9\"", "figures[1] has no valid \"host\""},
        {"figures/1/gpu", "-4", "figures[1] has no valid \"gpu\""},
    };
    save(exact(1), "good.json");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_t *profile = exact(1);
        set_path(profile, cases[i][0], cases[i][1]);
        json_dump_file(profile, "bad.json", 0);
        json_decref(profile);
        assert_refused(run(1, "sluice probe show bad.json"), 2, cases[i][2]);
    }
    assert_refused(run(1, "head -c 300 good.json | sluice probe compare good.json /dev/stdin"), 2,
                   "its JSON ends early");
    assert_refused(run(1, "sluice probe compare . good.json"), 2, "cannot read .: Is a directory");
    assert_refused(run(1, "sluice probe compare good.json"), 2, "name two profiles");
    assert_refused(run(1, "sluice probe show good.json --csv ./good.json"), 2, "would overwrite");
}

static void a_failed_output_loses_no_other(void **state)
{
    (void)state;
    save(exact(1), "a.json");
    const struct outcome *outcome =
        run(1, "sluice probe show a.json --csv /dev/full --html b.html");
    assert_int_equal(outcome->status, 3);
    assert_contains(outcome->err, "cannot write /dev/full");
    assert_contains(outcome->out, "findings  none");
    assert_succeeded(run(1, "grep -q '</html>' b.html"));
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_table_and_page_hold_the_figures),
        cmocka_unit_test(a_large_heat_map_keeps_its_slowest_pair),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(each_host_and_gpu_passes_or_fails),
        cmocka_unit_test(a_comparison_shows_what_changed),
        cmocka_unit_test(bad_profiles_are_refused),
        cmocka_unit_test(a_failed_output_loses_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
