/* Data larger than the budgets: the same results, within the budgets, and a true account of it. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RANKS = 3, KIB = 1024 };

/* Save a system as A.npy and B.npy, and return LAPACK's solution. */
static struct dense save_system(char type, int n, int columns)
{
    const struct dense a = dense_positive(type, n);
    const struct dense b = dense_random(type, n, columns);
    remove("A.npy");
    dense_save("A.npy", a);
    dense_save("B.npy", b);
    dense_solve(a, b);
    free(a.values);
    return b;
}

static const struct outcome *solve(int ranks, struct dense expected, const char *options)
{
    const double bound = strchr("sc", expected.type) ? 5e-6 : 1e-14;
    const struct outcome *outcome =
        run(ranks, "sluice solve A.npy B.npy -o x.npy --json %s", options);
    assert_succeeded(outcome);
    const struct dense x = dense_load("x.npy");
    assert_below(dense_distance(x, expected), bound);
    assert_below(number_at(outcome, "backward_error"), bound);
    free(x.values);
    return outcome;
}

static void assert_spilled_within(const struct outcome *outcome, double host_budget)
{
    assert_below(number_at(outcome, "peak_bytes.host"), host_budget + 1);
    assert_below(0, number_at(outcome, "peak_bytes.file"));
    assert_below(0, number_at(outcome, "bytes.from_file"));
    assert_below(0, number_at(outcome, "bytes.to_file"));
}

static void tight_budgets_change_no_bit_and_no_input(void **state)
{
    (void)state;
    const struct dense expected = save_system('d', 500, 70);
    const int writers = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    assert_int_equal(chmod("A.npy", 0400), 0);
    assert_true(inotify_add_watch(writers, "A.npy", IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE) >= 0);

    /* A GPU factors a tile in blocks that fit its workspace, so its budget stays the same. */
    const struct outcome *outcome = solve(RANKS, expected, "--tile 40 --gpu-memory 128K");
    const double numbers[] = {number_at(outcome, "logdet"), number_at(outcome, "backward_error")};
    assert_int_equal(number_at(outcome, "peak_bytes.file"), 0);
    assert_true(json_is_null(json_object_get(outcome->json, "file_intensity")));
    assert_int_equal(rename("x.npy", "roomy.npy"), 0);

    outcome = solve(RANKS, expected, "--tile 40 --host-memory 128K --gpu-memory 128K");
    assert_spilled_within(outcome, 128 * KIB);
    assert_below(number_at(outcome, "peak_bytes.gpu"), 128 * KIB + 1);
    assert_int_equal(number_at(outcome, "peak_bytes.gpu") > 0, has_double());
    assert_true(number_at(outcome, "logdet") == numbers[0]);
    assert_true(number_at(outcome, "backward_error") == numbers[1]);
    assert_true(files_are_equal("x.npy", "roomy.npy"));

    struct inotify_event event;
    assert_int_equal(read(writers, &event, sizeof event), -1);
    close(writers);
    free(expected.values);
}

/* `tier` is "host" or "gpu". */
static void assert_least_budget_works(struct dense expected, int tile, const char *tier)
{
    char text[128];
    const int too_few = tile < 32 ? 700 : 3000; /* but enough for two GPUs to start */
    const struct outcome *outcome =
        run(RANKS, "sluice solve A.npy B.npy --tile %d --%s-memory %d", tile, tier, too_few);
    const int length = snprintf(text, sizeof text, "raise %s-memory to ", tier);
    assert_refused(outcome, 3, text);
    const long kib = strtol(strstr(outcome->err, text) + length, NULL, 10);

    snprintf(text, sizeof text, "--tile %d --%s-memory %ldK", tile, tier, kib);
    outcome = solve(RANKS, expected, text);
    snprintf(text, sizeof text, "peak_bytes.%s", tier);
    assert_below(number_at(outcome, text), kib * KIB + 1);
}

/* The check works in double precision, so single tiles leave it the least room. */
static void a_budget_below_one_task_names_the_size_that_works(void **state)
{
    (void)state;
    static const struct {
        char type;
        int n, columns, tile;
    } cases[] = {{'s', 150, 70, 32}, {'d', 150, 1, 64}, {'c', 60, 50, 13},
                 {'z', 20, 300, 64}, {'s', 30, 9, 8},   {'d', 9, 2, 1}};
    const size_t count = ranks_or_one(RANKS) > 1 ? 1 : sizeof cases / sizeof *cases;
    for (size_t i = 0; i < count; i++) {
        const struct dense expected = save_system(cases[i].type, cases[i].n, cases[i].columns);
        assert_least_budget_works(expected, cases[i].tile, "host");
        if (has_double())
            assert_least_budget_works(expected, cases[i].tile, "gpu");
        free(expected.values);
    }
}

static void the_chosen_tile_fits_a_tiny_budget(void **state)
{
    (void)state;
    const struct dense expected = save_system('z', 90, 20);
    assert_spilled_within(solve(RANKS, expected, "--host-memory 16K --gpu-memory 32K"), 16 * KIB);
    free(expected.values);
}

static void one_line_says_that_data_spills(void **state)
{
    (void)state;
    const char *bench = "sluice bench cholesky -n 300 --tile 32 --repeat 2";
    /* In one stream, so that the order shows. */
    const struct outcome *outcome = run(RANKS, "%s --host-memory 64K 2>&1", bench);
    assert_succeeded(outcome);
    assert_int_equal(occurrences(outcome->out, "sluice: "), 1);
    assert_ptr_equal(strstr(outcome->out, "sluice: "), outcome->out);
    assert_contains(outcome->out, "spill");
    assert_contains(outcome->out, " of scratch space\n");
    assert_contains(outcome->out, "\nscratch file    ");
    assert_contains(outcome->out, "\nlimited by      ");
    assert_int_equal(occurrences(outcome->out, "\nGPU link        "), has_double());
    assert_int_equal(occurrences(outcome->out, "\nnetwork         "), ranks_or_one(RANKS) > 1);

    if (ranks_or_one(RANKS) > 1) {
        outcome =
            run(RANKS, "[ " RANK_IN_SHELL " = 1 ] && export SLUICE_HOST_MEMORY=64K; %s", bench);
        assert_succeeded(outcome);
        assert_int_equal(occurrences(outcome->err, "\n"), 1);
        assert_contains(outcome->err, "spill");
        return;
    }
    assert_string_equal(run(1, "%s --host-memory 64K --quiet", bench)->err, "");
    outcome = run(1, "%s", bench);
    assert_string_equal(outcome->err, "");
    assert_int_equal(occurrences(outcome->out, "scratch"), 0);
}

static void the_account_of_the_time_adds_up(void **state)
{
    (void)state;
    const bool has_network = ranks_or_one(RANKS) > 1;
    const struct {
        const char *key;
        bool is_used;
    } workers[] = {{"busy.gpus", has_double()},     {"busy.to_gpu", has_double()},
                   {"busy.from_gpu", has_double()}, {"busy.network", has_network},
                   {"busy.cores", !has_double()},   {"busy.file", true}};
    const double flops = pow(600, 3) / 3;
    const struct outcome *outcome = run(RANKS, "sluice bench cholesky -n 600 --tile 48 --repeat 2 "
                                               "--json --host-memory 256K --gpu-memory 256K");
    for (size_t i = 0; i < sizeof workers / sizeof *workers; i++) {
        const double busy = number_at(outcome, workers[i].key);
        const bool may_work = workers[i].is_used || strstr(workers[i].key, "cores");
        require(busy <= may_work && (busy > 0 || !workers[i].is_used), "%s is %g", workers[i].key,
                busy);
    }
    assert_non_null(json_string_value(json_object_get(outcome->json, "limited_by")));

    const double file = number_at(outcome, "bytes.from_file") + number_at(outcome, "bytes.to_file");
    const double link = number_at(outcome, "bytes.to_gpu") + number_at(outcome, "bytes.from_gpu");
    assert_below(fabs(number_at(outcome, "file_intensity") * file / flops - 1), 1e-12);
    if (has_double()) /* each rank counts whole megaflops */
        assert_below(fabs(number_at(outcome, "offload_intensity") * link / flops - 1), 0.1);
    else
        assert_true(json_is_null(json_object_get(outcome->json, "offload_intensity")));
}

static void cholesky_loads_little_more_than_it_must(void **state)
{
    (void)state;
    if (has_double() || ranks_or_one(RANKS) > 1)
        skip();
    const double n = 2000;
    const double memory = 1024 * KIB / 8.0;
    const double bound = pow(n, 3) / (3 * sqrt(2 * memory)) + n * n / 2;
    const struct outcome *outcome =
        run(1, "sluice bench cholesky -n 2000 --host-memory 1M --repeat 1 --json");
    assert_below(number_at(outcome, "backward_error"), 1e-14);
    assert_below(n * n / 2 - memory, number_at(outcome, "bytes.from_file") / 8);
    assert_below(number_at(outcome, "bytes.from_file") / 8, 1.7 * bound);
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tight_budgets_change_no_bit_and_no_input),
        cmocka_unit_test(a_budget_below_one_task_names_the_size_that_works),
        cmocka_unit_test(the_chosen_tile_fits_a_tiny_budget),
        cmocka_unit_test(one_line_says_that_data_spills),
        cmocka_unit_test(the_account_of_the_time_adds_up),
        cmocka_unit_test(cholesky_loads_little_more_than_it_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
