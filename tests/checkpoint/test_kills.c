/* After kill -9 at any moment, a resumed Cholesky solve has the bits of an uninterrupted one. */
#include "base/random.h"
#include "cli/dense.h"
#include "cli/run.h"

#include <time.h>
#include <unistd.h>

enum { ORDER = 1000, KILLS = 50, MOST_TRIES = 4 * KILLS, LAUNCHED_SHARE = 5 };

#define SOLVE "sluice solve A.npy B.npy --tile 96 --json --quiet"
#define SAVING SOLVE " -o x.npy --checkpoint ck --checkpoint-every 0"

static char launcher[2048]; /* without its number of ranks; or empty */

static const char *const options[] = {"--threads 1", "--threads 2", "--host-memory 2M"};

static const char *start_of(int ranks)
{
    static char words[sizeof launcher + 16];
    snprintf(words, sizeof words, "%s %d", launcher, ranks);
    return ranks > 1 ? words : "";
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Only to spread the kills over a whole run. */
static double length_of_run(int ranks, const char *option)
{
    const double start = seconds_now();
    assert_succeeded(run(1, "%s " SAVING " %s", start_of(ranks), option));
    return seconds_now() - start;
}

static void write_system(void)
{
    const struct dense a = dense_random('d', ORDER, ORDER);
    const struct dense b = dense_random('d', ORDER, 2);
    for (int col = 0; col < ORDER; col++)
        for (int row = 0; row <= col; row++)
            *at(a, row, col) = row == col ? ORDER : *at(a, col, row);
    dense_save("A.npy", a);
    dense_save("B.npy", b);
    assert_succeeded(run(1, SOLVE " -o whole.npy"));
    const struct dense x = dense_load("whole.npy");
    assert_below(dense_backward_error(a, b, x), 1e-14);
    free(a.values);
    free(b.values);
    free(x.values);
}

static int choose_ranks(uint64_t *random)
{
    return *launcher && !random_below(random, LAUNCHED_SHARE) ? 2 : 1;
}

static void resumed_solves_have_the_same_bits(void **state)
{
    (void)state;
    write_system();
    double lengths[2][3];
    for (int option = 0; option < 3; option++) {
        lengths[0][option] = length_of_run(1, options[option]);
        lengths[1][option] = *launcher ? length_of_run(2, options[option]) : 0;
    }

    uint64_t random = 1;
    int kills = 0;
    int resumes = 0;
    for (int tries = 0; kills < KILLS && tries < MOST_TRIES; tries++) {
        const int ranks = choose_ranks(&random);
        const int option = random_below(&random, 3);
        const double moment = 1e-3 + random_unit(&random) * lengths[ranks - 1][option];
        if (run(1, "%s timeout --foreground -s KILL %.4f " SAVING " %s", start_of(ranks), moment,
                options[option])
                ->status == 0)
            continue;
        kills++;

        unlink("x.npy");
        const char *start = start_of(choose_ranks(&random));
        const struct outcome *outcome = run(1, "%s " SOLVE " -o x.npy --checkpoint ck %s", start,
                                            options[random_below(&random, 3)]);
        assert_succeeded(outcome);
        assert_true(files_are_equal("x.npy", "whole.npy"));
        assert_int_equal(rmdir("ck"), 0); /* so it was empty */
        resumes +=
            json_is_true(json_object_get(json_object_get(outcome->json, "checkpoint"), "resumed"));
    }
    print_message("%d of %d kills left a checkpoint\n", resumes, kills);
    assert_int_equal(kills, KILLS);
    assert_true(resumes >= KILLS / 5);
}

/* It is here since the refusal takes ten seconds. */
static void a_folder_in_use_is_refused(void **state)
{
    (void)state;
    file_write("A.csv", "4\n");
    assert_refused(
        run(1, "mkdir busy; flock busy/.sluice-lock sluice solve A.csv --checkpoint busy"), 3,
        "another run is keeping its checkpoints in busy");
}

int main(int argc, char *argv[])
{
    for (int word = 1; word < argc; word++)
        snprintf(launcher + strlen(launcher), sizeof launcher - strlen(launcher), " '%s'",
                 argv[word]);
    run_setup(1, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(resumed_solves_have_the_same_bits),
                                       cmocka_unit_test(a_folder_in_use_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
