/* What `sluice run` preloads, what it leaves alone, and what it says. No MPI is started. */
#include "cli/run.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SHIM "libsluice_shim_mpi_" FLAVOUR ".so"

/* Variables by which the MPI under test, and the other one, seem to have launched a process. */
static const char *launcher(bool is_own)
{
    const bool is_open_mpi = strcmp(FLAVOUR, "openmpi") == 0;
    return is_open_mpi == is_own ? "OMPI_COMM_WORLD_SIZE=2" : "MPI_LOCALNRANKS=2 PMI_RANK=0";
}

static void assert_shimmed(const struct outcome *outcome)
{
    assert_succeeded(outcome);
    assert_string_equal(outcome->err, "");
    assert_int_equal(occurrences(outcome->out, "loaded libsluice_shim_mpi_"), 1);
    assert_contains(outcome->out, "loaded " SHIM "\n");
}

/* The program ran without an MPI shim, after one line that holds `part`, or after none. */
static void assert_unshimmed(const struct outcome *outcome, const char *part)
{
    assert_succeeded(outcome);
    assert_contains(outcome->out, "argument <");
    assert_int_equal(occurrences(outcome->out, "loaded libsluice_shim_mpi_"), 0);
    assert_int_equal(occurrences(outcome->err, "\n"), part != NULL);
    if (part)
        assert_contains(outcome->err, part);
}

static void a_program_without_mpi_inherits_what_it_would_have(void **state)
{
    (void)state;
    static const char *const settings[] = {"", "trap '' PIPE CHLD; exec <&- 2>&- 7<.;",
                                           "export LD_PRELOAD=$PWD/here/libmeddler.so;"};
    const char *program = "here/plain '' 'a b' -- --help --report -o 1 2 3 4 5 6 7 8 9";
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        char *expected = strdup(run(1, "(%s %s)", settings[i], program)->out);
        assert_contains(expected, "argument <>\nargument <a b>\nargument <-->\n");
        assert_string_equal(run(1, "(%s sluice run -- %s)", settings[i], program)->out, expected);
        assert_string_equal(run(1, "(%s sluice run %s)", settings[i], program)->out, expected);
        free(expected);
    }
}

static void input_status_and_signals_are_the_programs_own(void **state)
{
    (void)state;
    file_write("input", "two\nlines\n");
    assert_string_equal(run_fed(1, "input", "sluice run -- cat")->out, "two\nlines\n");
    assert_int_equal(run(1, "sluice run -- sh -c 'exit 42'")->status, 42);
    assert_int_equal(run(1, "sluice run -- sh -c 'kill -PIPE $$'")->status, 128 + SIGPIPE);
    assert_succeeded(run(1, "sh -c 'exec sluice run -- sh -c \"[ \\$\\$ = $$ ]\"'"));
    file_write("bare", "echo $1 has no first line\n");
    assert_string_equal(run(1, "chmod +x bare; sluice run ./bare it")->out,
                        "it has no first line\n");
}

static void the_libraries_decide(void **state)
{
    (void)state;
    assert_shimmed(run(1, "sluice run -- here/direct"));
    assert_shimmed(run(1, "%s sluice run -- here/direct", launcher(false)));
    assert_shimmed(run(1, "PATH=/nowhere::here:$PATH sluice run -- direct"));
    file_write("script", "#! here/direct -x\n");
    assert_shimmed(run(1, "chmod +x script; sluice run -- ./script"));

    /* Its library is found from the folder of its real file. */
    const struct outcome *outcome = run(1, "ln -s here/indirect link; sluice run -- ./link");
    assert_shimmed(outcome);
    assert_contains(outcome->out, "argument <./link>\n");
    assert_int_equal(occurrences(outcome->out, "the solver starts"), 1);
}

static void without_libraries_the_launcher_or_the_user_decides(void **state)
{
    (void)state;
    file_write("job", "#!/bin/sh\nhere/plain\n");
    assert_unshimmed(run(1, "chmod +x job; sluice run -- ./job"), NULL);
    assert_unshimmed(run(1, "sluice run --report -- here/plain"), "there will be no report");
    assert_shimmed(run(1, "%s sluice run -- ./job", launcher(true)));
    assert_shimmed(run(1, "%s SLUICE_MPI=" FLAVOUR " sluice run -- ./job", launcher(false)));
    assert_unshimmed(run(1, "%s SLUICE_MPI=none sluice run -- ./job", launcher(true)), NULL);
    assert_unshimmed(run(1, "PMIX_RANK=0 sluice run -- ./job"), "set SLUICE_MPI to");
    assert_unshimmed(run(1, "SLUICE_MPI=lam sluice run -- ./job"), "not 'lam'");
}

static void the_shim_goes_before_other_preloads_and_only_once(void **state)
{
    (void)state;
    const struct outcome *outcome =
        run(1, "LD_PRELOAD=here/libmeddler.so sluice run -- here/direct");
    assert_shimmed(outcome);
    assert_contains(outcome->out, "/" SHIM ":here/libmeddler.so\n");

    outcome = run(1, "SLUICE_MPI=" FLAVOUR " sluice run -- sluice run -- here/direct");
    assert_shimmed(outcome);
    assert_int_equal(occurrences(outcome->out, "/" SHIM), 1);
}

static void options_become_variables(void **state)
{
    (void)state;
    const struct outcome *outcome = run(1, "sluice --gpu-memory 4G run --report -- here/direct");
    assert_shimmed(outcome);
    assert_contains(outcome->out, "variable SLUICE_REPORT=1\n");
    assert_contains(outcome->out, "variable SLUICE_GPU_MEMORY=4G\n");
    assert_contains(run(1, "sluice run --help")->out, "--report");
    assert_contains(run(1, "sluice help run")->out, "Usage: sluice run");
}

/* A command that takes libsluice from the folder of copy_libraries(), before any search path. */
#define MOVED_SLUICE "LD_PRELOAD=$PWD/current/libsluice.so.0 sluice"

static void copy_libraries(const char *folder, const char *shims)
{
    assert_succeeded(run(1, "mkdir '%s' && ln -sfn '%s' current", folder, folder));
    assert_succeeded(run(1, "(cd '" LIB "' && cp libsluice.so.0 %s \"$OLDPWD/current\")", shims));
}

static void the_shim_may_lie_in_any_folder(void **state)
{
    (void)state;
    static const char *const folders[] = {"my tools", "run:1", "$LIB"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        copy_libraries(folders[i],
                       SHIM " libsluice_shim_lapack.so libsluice_shim_scalapack_" FLAVOUR ".so");
        assert_contains(run(1, MOVED_SLUICE " info")->out, folders[i]);
        assert_shimmed(run(1, MOVED_SLUICE " run -- here/direct"));
        assert_shimmed(run(1, "SLUICE_MPI=" FLAVOUR " " MOVED_SLUICE
                              " run -- sh -c 'cd /; $OLDPWD/here/plain; :'"));
    }
}

static void a_program_that_cannot_have_its_shim_still_runs(void **state)
{
    (void)state;
    assert_unshimmed(run(1, "sluice run -- here/static"), "its MPI is linked statically");
    assert_unshimmed(run(1, "sluice run -- here/stripped"), "its MPI is linked statically");
    assert_unshimmed(run(1, "sluice run -- here/future"), "libmpi_abi.so.1, has an unknown ABI");
    assert_unshimmed(run(1, "sluice run --quiet -- here/future"), NULL);
    assert_unshimmed(run(1, "PMI_RANK=1 sluice run -- here/future"), NULL);

    copy_libraries("no_shims", "");
    assert_unshimmed(run(1, MOVED_SLUICE " run -- here/blas"), "libsluice_shim_lapack.so; install");
    assert_int_equal(occurrences(run(1, MOVED_SLUICE " info")->out, ": not built\n"), 5);
    copy_libraries("no_mpi", "libsluice_shim_lapack.so");
    assert_unshimmed(run(1, MOVED_SLUICE " run -- here/direct"), SHIM "; build Sluice again");
}

static void a_setuid_program_is_named(void **state)
{
    (void)state;
    assert_shimmed(run(1, "cp here/direct own; chmod u+s own; sluice run -- ./own"));
    if (geteuid() != 0 || run(1, "cp here/direct other && chown 65534 other")->status)
        skip();
    assert_unshimmed(run(1, "chmod u+s other; sluice run -- ./other"), "it is setuid");
}

static void what_cannot_run_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "name a program"},
        {"--report --", "name a program"},
        {"--frobnicate -- true", "no option '--frobnicate'"},
        {"-o out -- true", "--output does not apply"},
        {"-- ./absent", "there is no program './absent'"},
        {"-- absent", "no program 'absent' on the PATH"},
        {"-- ''", "no program ''"},
        {"-- orphan", "write './orphan'"},
        {"-- ./orphan", "its interpreter is missing"},
        {"-- ./text", "Permission denied"},
        {"-- here/", "Is a directory"},
        {"-- mpirun -n 2 ./app", "as in 'mpirun -n 2 sluice run -- ./app'"},
        {"-- /opt/bin/mpiexec.hydra -n 2 ./app", "the launcher goes first"},
        {"srun ./app", "the launcher goes first"},
    };
    file_write("text", "");
    file_write("orphan", "#!/no/such/shell\n");
    assert_succeeded(run(1, "chmod +x orphan"));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(run(1, "sluice run %s", cases[i][0]), 2, cases[i][1]);
    assert_refused(run(1, "sluice info --report"), 2, "--report does not apply");
}

static void a_broken_program_gets_the_loaders_own_words(void **state)
{
    (void)state;
    const struct outcome *outcome = run(1, "cp here/future moved; sluice run -- ./moved");
    assert_int_equal(outcome->status, 127);
    assert_int_equal(occurrences(outcome->err, "libmpi_abi.so.1"), 1);

    outcome = run(1, "head -c 100 here/direct > cut; chmod +x cut; sluice run -- ./cut");
    assert_in_range(outcome->status, 1, 127);
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    require(symlink(SPECIMENS, "here") == 0, "cannot link to %s", SPECIMENS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_without_mpi_inherits_what_it_would_have),
        cmocka_unit_test(input_status_and_signals_are_the_programs_own),
        cmocka_unit_test(the_libraries_decide),
        cmocka_unit_test(without_libraries_the_launcher_or_the_user_decides),
        cmocka_unit_test(the_shim_goes_before_other_preloads_and_only_once),
        cmocka_unit_test(options_become_variables),
        cmocka_unit_test(the_shim_may_lie_in_any_folder),
        cmocka_unit_test(a_program_that_cannot_have_its_shim_still_runs),
        cmocka_unit_test(a_setuid_program_is_named),
        cmocka_unit_test(what_cannot_run_is_refused),
        cmocka_unit_test(a_broken_program_gets_the_loaders_own_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
