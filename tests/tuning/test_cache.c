/* The cached profile and the setting `profile`, as a user of the command meets them. */
#include "cli/run.h"

#include <sluice/probe.h>

/* On its cores small tiles are slow, so they get 192 rows where the default is 144. */
#define PROFILE(extra)                                                                             \
    "{\"sluice_profile\": 1, \"machine\": {" extra                                                 \
    "\"cores\": {\"count\": 2, \"bytes\": 1e9, \"gemm\": [[240, 1e9]]}}}"
#define OF_ANOTHER "\"fingerprint\": \"an abacus\", "
#define BENCH "sluice bench cholesky -n 384 --repeat 1 --json"

enum { TUNED = 192, DEFAULT = 144 };

static void expect(const char *command, int tile, const char *warning)
{
    const struct outcome *outcome = run(2, "%s", command);
    assert_int_equal(outcome->status, 0);
    assert_int_equal(number_at(outcome, "tile"), tile);
    assert_below(number_at(outcome, "backward_error"), 1e-14);
    assert_int_equal(occurrences(outcome->err, "is ignored"), warning != NULL);
    if (warning)
        assert_contains(outcome->err, warning);
}

static void shell(const char *command)
{
    assert_int_equal(run(1, "%s", command)->status, 0);
}

static void a_kept_profile_tunes_all_ranks_or_none(void **state)
{
    (void)state;
    assert_ok(sluice_profile_keep(PROFILE("")));
    expect(BENCH, TUNED, NULL);
    if (ranks_or_one(2) == 2) {
        expect("[ " RANK_IN_SHELL " = 0 ] || export SLUICE_CACHE=empty; " BENCH, TUNED, NULL);
        expect("[ " RANK_IN_SHELL " = 0 ] || export SLUICE_PROFILE=none; " BENCH, DEFAULT,
               "rank 1");
        assert_refused(run(2, BENCH " --profile absent.json"), 2, "absent.json");
        return;
    }
    expect(BENCH " --profile none", DEFAULT, NULL);
    assert_contains(run(1, "sluice info")->out, "new/cache/profile-");
    assert_contains(run(1, "SLUICE_CACHE=empty sluice info")->out, "none, so the defaults apply");
    assert_true(sluice_profile_rates(NULL, SLUICE_F64).core_flops == 1e9);

    assert_fails(sluice_profile_keep("{"), SLUICE_EINPUT, "not JSON");
    assert_fails(sluice_profile_keep(PROFILE(OF_ANOTHER)), SLUICE_EINPUT, "an abacus");
    expect(BENCH, TUNED, NULL);
}

static void damage_and_changed_hardware_give_a_note_and_the_defaults(void **state)
{
    (void)state;
    assert_ok(sluice_profile_keep(PROFILE("")));
    shell("sed -i 's/ CPUs/0 CPUs/' new/cache/*");
    expect(BENCH, DEFAULT, "other hardware");
    shell("truncate -s 50 new/cache/profile-*");
    expect(BENCH, DEFAULT, "damaged");
    shell("rm new/cache/profile-*");
    expect(BENCH, DEFAULT, "hardware has changed");
    shell("mv new/cache/host-* new/cache/host-of-another-kind");
    expect(BENCH, DEFAULT, NULL);
    assert_true(sluice_profile_rates(NULL, SLUICE_F64).core_flops == 0);
}

static void a_named_file_must_be_sound(void **state)
{
    (void)state;
    file_write("mine.json", PROFILE(""));
    file_write("other.json", PROFILE(OF_ANOTHER));
    file_write("bad.json", "{\"sluice_profile\": 1, \"machine\": {}}");
    expect("SLUICE_PROFILE=mine.json " BENCH, TUNED, NULL);
    expect(BENCH " --profile other.json", DEFAULT, "an abacus");
    assert_refused(run(1, BENCH " --profile bad.json"), 2, "bad.json: machine.cores.count");
    assert_refused(run(1, BENCH " --profile absent.json"), 2, "No such file");
    assert_refused(run(1, BENCH " --profile ."), 2, "directory");
    assert_refused(run(1, "mkfifo pipe.json && " BENCH " --profile pipe.json"), 2, "a pipe");

    setenv("SLUICE_CACHE", "mine.json/cache", 1);
    assert_fails(sluice_profile_keep(PROFILE("")), SLUICE_EIO, "mine.json/cache");
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    unsetenv("SLUICE_PROFILE");
    setenv("SLUICE_CACHE", "new/cache", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kept_profile_tunes_all_ranks_or_none),
        cmocka_unit_test(damage_and_changed_hardware_give_a_note_and_the_defaults),
        cmocka_unit_test(a_named_file_must_be_sound),
    };
    if (argc > 1)
        cmocka_set_test_filter("a_kept_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
