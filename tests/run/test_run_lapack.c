/* Which programs get the LAPACK and ScaLAPACK shims, and what is said of those that cannot. */
#include "cli/run.h"

#include <stdio.h>
#include <unistd.h>

enum { NONE = 0, LAPACK = 1, SCALAPACK = 2, MPI = 4 };

/* The program ran with just these shims, after one line that holds `warning`, or after none. */
static void assert_ran(const struct outcome *outcome, int shims, const char *warning)
{
    assert_succeeded(outcome);
    assert_contains(outcome->out, "argument <");
    const char *out = outcome->out;
    const int loaded =
        LAPACK * occurrences(out, "loaded libsluice_shim_lapack.so\n") +
        SCALAPACK * occurrences(out, "loaded libsluice_shim_scalapack_" FLAVOUR ".so\n") +
        MPI * occurrences(out, "loaded libsluice_shim_mpi_" FLAVOUR ".so\n");
    assert_int_equal(loaded, shims);
    assert_int_equal(occurrences(out, "loaded "), __builtin_popcount((unsigned)shims));
    assert_int_equal(occurrences(outcome->err, "\n"), warning != NULL);
    if (warning)
        assert_contains(outcome->err, warning);
}

static void the_libraries_decide(void **state)
{
    (void)state;
    assert_ran(run(1, "sluice run -- here/plain"), NONE, NULL);
    assert_ran(run(1, "sluice run -- here/direct"), MPI, NULL);
    assert_ran(run(1, "sluice run -- here/blas"), LAPACK, NULL);
    assert_ran(run(1, "sluice run -- here/blas_indirect"), LAPACK, NULL);
    assert_ran(run(1, "sluice run -- here/scalapack"), LAPACK | SCALAPACK | MPI, NULL);
    assert_ran(run(1, "SLUICE_MPI=" FLAVOUR " sluice run -- here/blas"), LAPACK | MPI, NULL);
}

static void mkls_blacs_names_its_mpi(void **state)
{
    (void)state;
    assert_ran(run(1, "sluice run -- here/mkl"), LAPACK | SCALAPACK | MPI, NULL);
    assert_ran(run(1, "sluice run -- here/mkl_mismatched"), LAPACK | MPI, "but MKL's BLACS for");
}

static void what_may_load_a_blas_later_gets_the_shim(void **state)
{
    (void)state;
    file_write("job", "#!/bin/sh\nhere/plain\n");
    file_write("bare", "here/plain\n");
    file_write("by_env", "#!/usr/bin/env sh\nhere/plain\n");
    assert_ran(run(1, "chmod +x job bare by_env; sluice run -- ./job"), LAPACK, NULL);
    assert_ran(run(1, "sluice run -- ./bare"), LAPACK, NULL);
    assert_ran(run(1, "sluice run -- ./by_env"), LAPACK, NULL);
    assert_ran(run(1, "sluice run -- env here/plain"), LAPACK, NULL);
    assert_ran(run(1, "sluice run -- here/python3.99"), LAPACK, NULL);
    assert_ran(run(1, "SLUICE_MPI=" FLAVOUR " sluice run -- ./job"), LAPACK | SCALAPACK | MPI,
               NULL);
    assert_ran(run(1, "sluice run --report -- here/plain"), NONE, "'sluice run -- env here/plain'");
}

static void an_unused_shim_changes_nothing(void **state)
{
    (void)state;
    const char *unless_ours = "| grep -Ev '^(loaded|variable (LD_PRELOAD|ASAN_OPTIONS)=)'";
    char *expected = strdup(run(1, "env here/blas %s", unless_ours)->out);
    const struct outcome *outcome = run(1, "sluice run -- env here/blas %s", unless_ours);
    assert_string_equal(outcome->out, expected);
    assert_string_equal(outcome->err, "");
    free(expected);

    /* The processes of a script do not each report that they did nothing. */
    assert_ran(run(1, "sluice run --report -- sh -c 'env true; here/plain'"), LAPACK, NULL);
    /* One of them may have the address sanitizer, which aborts unless it is told of the shim. */
    assert_contains(run(1, "ASAN_OPTIONS=a=1 sluice run -- sluice run -- env here/scalapack")->out,
                    "variable ASAN_OPTIONS=verify_asan_link_order=0:a=1\n");
}

static void each_shim_is_preloaded_once(void **state)
{
    (void)state;
    const struct outcome *outcome = run(1, "sluice run -- sluice run -- sluice run here/scalapack");
    assert_ran(outcome, LAPACK | SCALAPACK | MPI, NULL);
    assert_int_equal(occurrences(outcome->out, "/libsluice_shim_"), 3);

    outcome = run(1, "SLUICE_MPI=" FLAVOUR " sluice run -- sluice run -- here/scalapack");
    assert_ran(outcome, LAPACK | SCALAPACK | MPI, NULL);
    assert_int_equal(occurrences(outcome->out, "/libsluice_shim_"), 3);
}

static void what_prevents_interception_is_named(void **state)
{
    (void)state;
    const char *is_static = "its BLAS or LAPACK is linked statically";
    assert_ran(run(1, "sluice run -- here/blas_static"), NONE, is_static);
    assert_ran(run(1, "sluice run --report -- here/blas_stripped"), NONE, is_static);
    assert_ran(run(1, "sluice run -- here/blas_static_other"), NONE, is_static);
    assert_ran(run(1, "sluice run -- here/blas_stripped_other"), NONE, is_static);
    assert_ran(run(1, "sluice run -- here/lapack_static"), LAPACK, "dgetrf_ is linked statically");
    assert_ran(run(1, "sluice run -- here/scalapack_static"), LAPACK | MPI,
               "its ScaLAPACK is linked statically");
    assert_ran(run(1, "sluice run -- here/blas_wide"), NONE, "libblas64.so.3 has 64-bit integers");
    assert_ran(run(1, "sluice run -- here/scalapack_wide"), LAPACK | MPI,
               "libmkl_scalapack_ilp64.so.2 has 64-bit integers");
    assert_ran(run(1, "sluice run -- here/blas_renamed"), NONE, "has renamed its routines");
    assert_ran(run(1, "sluice run --quiet -- here/blas_renamed"), NONE, NULL);

    /* Behind a script only the shim itself can tell, in the report. */
    assert_ran(run(1, "sluice run -- env here/blas_renamed"), LAPACK, NULL);
    assert_ran(run(1, "sluice run --report -- env here/blas_renamed"), LAPACK,
               "libscipy_openblas64_.so could be intercepted");
}

static void install_package(const char *site, const char *package, const char *library)
{
    assert_succeeded(run(1, "mkdir -p %s/%s %s/%s.libs && cp here/%s %s/%s.libs", site, package,
                         site, package, library, site, package));
}

static void a_wheels_private_blas_is_named(void **state)
{
    (void)state;
    const char *renamed = "libscipy_openblas64_.so", *python = "env HOME=$PWD sluice run --";
    assert_succeeded(run(1, "mkdir -p venv/bin && ln -s $PWD/here/python3.99 venv/bin/python"));
    file_write("venv/pyvenv.cfg", "");
    file_write("fit", "#!/usr/bin/env python\n");

    install_package(".local/lib/python3.99/site-packages", "numpy", renamed);
    assert_ran(run(1, "%s here/python3.99", python), LAPACK, "the numpy in ");
    assert_ran(run(1, "%s venv/bin/python", python), LAPACK, NULL);

    install_package("venv/lib/python3.99/site-packages", "scipy", renamed);
    assert_ran(run(1, "%s venv/bin/python", python), LAPACK,
               "/venv/lib/python3.99/site-packages is a wheel");
    assert_ran(run(1, "chmod +x fit; PATH=venv/bin:$PATH %s ./fit", python), LAPACK,
               "import sluice");

    /* Older wheels kept the usual names. */
    install_package("old", "scipy", "libfalse_blas.so");
    assert_ran(run(1, "PYTHONPATH=/nowhere:old %s venv/bin/python", python), LAPACK, NULL);
}

static void the_least_size_is_checked_and_passed_on(void **state)
{
    (void)state;
    assert_contains(run(1, "sluice run --min-size 0 -- here/blas")->out, " SLUICE_MIN_SIZE=0\n");
    assert_contains(run(1, "SLUICE_MIN_SIZE=x sluice run --min-size=512 here/blas")->out,
                    " SLUICE_MIN_SIZE=512\n");
    static const char *const wrong[] = {"''", "-1", "1k", "1.5", "99999999999999999999"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_refused(run(1, "sluice run --min-size %s -- here/blas", wrong[i]), 2,
                       "--min-size must be a whole number");
    assert_refused(run(1, "SLUICE_MIN_SIZE=big sluice run here/blas"), 2, "SLUICE_MIN_SIZE must");
    assert_refused(run(1, "sluice info --min-size 1"), 2, "--min-size does not apply");
    assert_contains(run(1, "sluice run --help")->out, "--min-size N");
}

static void info_lists_the_shims(void **state)
{
    (void)state;
    const struct outcome *outcome = run(1, "sluice info");
    assert_contains(outcome->out, "/libsluice_shim_lapack.so\n");
    assert_contains(outcome->out, "/libsluice_shim_scalapack_" FLAVOUR ".so\n");
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    require(symlink(SPECIMENS, "here") == 0, "cannot link to %s", SPECIMENS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_libraries_decide),
        cmocka_unit_test(mkls_blacs_names_its_mpi),
        cmocka_unit_test(what_may_load_a_blas_later_gets_the_shim),
        cmocka_unit_test(an_unused_shim_changes_nothing),
        cmocka_unit_test(each_shim_is_preloaded_once),
        cmocka_unit_test(what_prevents_interception_is_named),
        cmocka_unit_test(a_wheels_private_blas_is_named),
        cmocka_unit_test(the_least_size_is_checked_and_passed_on),
        cmocka_unit_test(info_lists_the_shims),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
