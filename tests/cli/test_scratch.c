/* The scratch folder: what it must offer, what stays in it, and what happens when it fails. */
#include "cli/dense.h"
#include "cli/run.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER "spill-here"
#define OPTIONS "-o x.npy --json --tile 32 --scratch " FOLDER
#define TIGHT " --host-memory 64K"

/* Neither A nor B fits the tight budget, so every phase uses the file. */
enum { N = 200, COLUMNS = 128, RANKS = 2 };

static struct dense expected;

static int save_system(void **state)
{
    (void)state;
    const struct dense a = dense_positive('d', N);
    expected = dense_random('d', N, COLUMNS);
    dense_save("A.npy", a);
    dense_save("B.npy", expected);
    dense_solve(a, expected);
    *at(a, 101, 100) = NAN;          /* which the first look at a few elements misses */
    dense_save("unloadable.npy", a); /* to load it would give exit status 2 */
    free(a.values);
    setenv("SHIM_FOLDER", "/" FOLDER "/", 1);
    return mkdir(FOLDER, 0700);
}

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, GLOB_PERIOD, NULL, &found);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void assert_folder_is_empty(void)
{
    assert_int_equal(count_files(FOLDER "/*"), 2); /* . and .. */
}

static void assert_solved(const struct outcome *outcome)
{
    assert_succeeded(outcome);
    const struct dense x = dense_load("x.npy");
    assert_below(dense_distance(x, expected), 1e-14);
    free(x.values);
    assert_int_equal(remove("x.npy"), 0);
}

static void assert_failed_cleanly(const struct outcome *outcome, const char *part)
{
    assert_refused(outcome, 3, part);
    assert_int_equal(count_files("*x.npy*"), 0);
    assert_folder_is_empty();
}

/* Only the last rank meets the fault. */
static const struct outcome *solve_with_fault(const char *arguments, const char *fault, long after)
{
    return run(RANKS,
               "[ " RANK_IN_SHELL " = %d ] && export LD_PRELOAD='%s' SHIM_FAULT=%s SHIM_AFTER=%ld; "
               "sluice solve %s " OPTIONS TIGHT,
               ranks_or_one(RANKS) - 1, SHIM, fault, after, arguments);
}

static long count_chances_of(const char *fault)
{
    assert_solved(solve_with_fault("A.npy B.npy", fault, LONG_MAX));
    char *text = file_read("calls", NULL);
    const long calls = strtol(text, NULL, 10);
    free(text);
    assert_int_equal(remove("calls"), 0);
    return calls;
}

static void a_fault_in_any_phase_ends_in_one_error(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"read", "Input/output error"},
                                           {"write", "Input/output error"},
                                           {"full", "No space left on device"},
                                           {"reserve", "No space left on device"}};
    const long steps = ranks_or_one(RANKS) > 1 ? 1 : 8;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const long last = count_chances_of(cases[i][0]) - 1;
        for (long step = steps > 1 ? 0 : 1; step <= steps; step++) {
            const long after = steps > 1 ? last * step / steps : last / 2;
            const struct outcome *outcome = solve_with_fault("A.npy B.npy -q", cases[i][0], after);
            assert_failed_cleanly(outcome, cases[i][1]);
            assert_contains(outcome->err, FOLDER);
        }
    }
}

static void refused_direct_writes_take_another_route(void **state)
{
    (void)state;
    assert_solved(solve_with_fault("A.npy B.npy", "direct", 3));
}

static void too_little_space_shows_before_loading(void **state)
{
    (void)state;
    assert_failed_cleanly(solve_with_fault("unloadable.npy", "reserve", 0), "spilling needs");
    if (ranks_or_one(RANKS) == 1) /* MPI needs large files itself */
        assert_failed_cleanly(run(1, "ulimit -f 64; sluice solve unloadable.npy " OPTIONS TIGHT),
                              "ulimit -f");
}

static void a_small_file_of_a_huge_matrix_is_refused_at_once(void **state)
{
    (void)state;
    file_write("A.mtx",
               "%%MatrixMarket matrix coordinate real symmetric\n1000000 1000000 1\n1 1 1\n");
    /* The fault stands in where a disk really has the 3.6 TiB. */
    assert_failed_cleanly(solve_with_fault("A.mtx", "reserve", 0), "TiB");
}

static void an_unusable_folder_matters_only_to_data_that_spills(void **state)
{
    (void)state;
    file_write("no-folder", "");
    assert_int_equal(mkdir("unwritable", 0500), 0);
    static const char *const folders[] = {"absent", "no-folder", "unwritable"};
    const int count = geteuid() == 0 ? 2 : 3; /* root may write anywhere */
    for (int i = 0; i < (ranks_or_one(RANKS) > 1 ? 1 : count); i++) {
        const char *folder = folders[i];
        assert_solved(run(RANKS, "sluice solve A.npy B.npy " OPTIONS " --scratch %s", folder));
        assert_failed_cleanly(
            run(RANKS, "sluice solve unloadable.npy " OPTIONS TIGHT " --scratch %s", folder),
            folder);
    }
}

static void a_folder_in_ram_gets_a_warning(void **state)
{
    (void)state;
    if (access("/dev/shm", W_OK) != 0)
        skip();
    const struct outcome *outcome =
        run(RANKS, "sluice solve A.npy B.npy " OPTIONS TIGHT " --scratch /dev/shm");
    assert_solved(outcome);
    assert_int_equal(occurrences(outcome->err, "warning: the scratch folder /dev/shm is itself in"),
                     1);
}

static void info_names_the_folder(void **state)
{
    (void)state;
    assert_contains(run(1, "sluice info --scratch " FOLDER)->out, FOLDER);
}

/* The name under /proc of the process's open file in the folder. */
static void find_scratch_file(pid_t process, char link[PATH_MAX])
{
    for (int fd = 0; fd < 1024; fd++) {
        char path[PATH_MAX] = "";
        snprintf(link, PATH_MAX, "/proc/%d/fd/%d", process, fd);
        if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/" FOLDER "/"))
            return;
    }
    kill(process, SIGKILL);
    fail_msg("the command has no file in " FOLDER);
}

static void nothing_stays_after_a_kill(void **state)
{
    (void)state;
    char *words[] = {"sh", "-c",
                     "export LD_PRELOAD='" SHIM "' SHIM_FAULT=stop SHIM_AFTER=20; "
                     "exec sluice solve A.npy B.npy -q " OPTIONS TIGHT,
                     NULL};
    pid_t process = 0;
    int status = 0;
    assert_int_equal(posix_spawnp(&process, words[0], NULL, NULL, words, environ), 0);
    assert_int_equal(waitpid(process, &status, WUNTRACED), process);
    assert_true(WIFSTOPPED(status));

    /* Other programs change the free space too, so watch for the file system to free this file. */
    char link[PATH_MAX];
    struct stat file = {0};
    struct pollfd freed = {.fd = inotify_init1(IN_CLOEXEC), .events = POLLIN};
    find_scratch_file(process, link);
    const bool is_watched =
        stat(link, &file) == 0 && inotify_add_watch(freed.fd, link, IN_DELETE_SELF) >= 0;
    const size_t entries = count_files(FOLDER "/*");
    kill(process, SIGKILL);
    assert_int_equal(waitpid(process, &status, 0), process);

    assert_true(is_watched);
    assert_int_equal(entries, 2);
    assert_below(8.0 * N * N / 2, file.st_size);
    assert_int_equal(poll(&freed, 1, 10000), 1);
    assert_folder_is_empty();
    assert_int_equal(count_files("*x.npy*"), 0);
    close(freed.fd);
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_in_any_phase_ends_in_one_error),
        cmocka_unit_test(refused_direct_writes_take_another_route),
        cmocka_unit_test(too_little_space_shows_before_loading),
        cmocka_unit_test(a_small_file_of_a_huge_matrix_is_refused_at_once),
        cmocka_unit_test(an_unusable_folder_matters_only_to_data_that_spills),
        cmocka_unit_test(a_folder_in_ram_gets_a_warning),
        cmocka_unit_test(info_names_the_folder),
        cmocka_unit_test(nothing_stays_after_a_kill),
    };
    return cmocka_run_group_tests(tests, save_system, NULL);
}
