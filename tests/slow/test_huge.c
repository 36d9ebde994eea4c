/* A single-precision system with more than 2^31 elements, factored and solved. */
#include "known.h"

#include "base/number.h"
#include "base/scratch.h"
#include "base/settings.h"
#include "cli/dense.h"
#include "cli/run.h"
#include "machine/limits.h"

#include <inttypes.h>
#include <math.h>
#include <sluice/sluice.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { FULL_ORDER = 47000, LEAST_ORDER = 100, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static int64_t n;

static int64_t square_bytes(void)
{
    return n * n * (int64_t)sizeof(float);
}

/* A quarter of the triangle. */
static int64_t spilling_budget(void)
{
    return square_bytes() / 8;
}

static float *floats(int64_t count)
{
    float *values = malloc((size_t)count * sizeof *values);
    require(values, "no memory for %" PRId64 " numbers", count);
    return values;
}

/* Returns ln det A. */
static double solve_in_place(float *a, float *x)
{
    const sluice_matrix_spec a_spec = {.type = SLUICE_F32, .rows = n, .cols = n, .array = a};
    const sluice_matrix_spec x_spec = {.type = SLUICE_F32, .rows = n, .cols = 1, .array = x};
    sluice_flow *flow = NULL;
    sluice_data *A = NULL, *X = NULL;
    double logdet = NAN;
    assert_ok(sluice_flow_create(NULL, &flow));
    assert_ok(sluice_matrix_create(flow, &a_spec, &A));
    assert_ok(sluice_matrix_create(flow, &x_spec, &X));
    assert_ok(sluice_cholesky(flow, SLUICE_LOWER, A));
    assert_ok(sluice_cholesky_solve(flow, SLUICE_LOWER, A, X));
    assert_ok(sluice_cholesky_logdet(flow, A, &logdet));
    assert_ok(sluice_flow_destroy(flow));
    return logdet;
}

static void in_place_on_an_array(void **state)
{
    (void)state;
    const float untouched = -12345;
    struct known known = known_create(n);
    float *a = floats(n * n), *x = floats(n);
    for (int64_t j = 0; j < n; j++) {
        known_column(&known, j, a + j * n);
        for (int64_t i = 0; i < j; i++)
            a[i + j * n] = untouched;
        x[j] = known.b[j];
    }

    const double logdet = solve_in_place(a, x);
    known_check_answers(&known, x, logdet);
    known_check_factor(&known, a);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < j; i++)
            require(a[i + j * n] == untouched, "column %" PRId64 " changed above the diagonal", j);
    free(a);
    free(x);
    known_destroy(&known);
}

static void write_floats(FILE *file, const float values[])
{
    require(fwrite(values, sizeof *values, (size_t)n, file) == (size_t)n, "cannot write an input");
}

static void write_inputs(const struct known *known, const char *a_path)
{
    FILE *a = npy_start(a_path, (struct dense){.rows = (int)n, .cols = (int)n, .type = 's'});
    FILE *b = npy_start("b.npy", (struct dense){.rows = (int)n, .cols = 1, .type = 's'});
    float *column = floats(n);
    for (int64_t j = 0; j < n; j++) {
        known_column(known, j, column);
        write_floats(a, column);
    }
    write_floats(b, known->b);
    require(fclose(a) == 0 && fclose(b) == 0, "cannot write an input");
    free(column);
}

static void check_unchanged(const struct known *known, int fd, const struct stat *before)
{
    struct stat after;
    assert_int_equal(fstat(fd, &after), 0);
    assert_int_equal(after.st_size, before->st_size);
    assert_memory_equal(&after.st_mtim, &before->st_mtim, sizeof after.st_mtim);

    float *found = floats(n), *wanted = floats(n);
    const int64_t bytes = n * (int64_t)sizeof *found;
    for (int64_t j = 0; j < n; j++) {
        known_column(known, j, wanted);
        require(pread(fd, found, (size_t)bytes, after.st_size - (n - j) * bytes) == bytes &&
                    memcmp(found, wanted, (size_t)bytes) == 0,
                "column %" PRId64 " of the input has changed", j);
    }
    free(found);
    free(wanted);
}

static void check_outcome(const struct known *known, const struct outcome *outcome)
{
    assert_succeeded(outcome);
    print_message("%s", outcome->err);
    fputs(outcome->out, stdout);
    assert_true(number_at(outcome, "bytes.to_file") > 0);
    assert_true(number_at(outcome, "bytes.from_file") > 0);
    assert_true(number_at(outcome, "peak_bytes.host") <= (double)spilling_budget());

    const struct dense saved = dense_load("x.npy");
    assert_true(saved.rows == n && saved.cols == 1 && saved.type == 's');
    float *x = floats(n);
    for (int64_t i = 0; i < n; i++)
        x[i] = (float)creal(saved.values[i]);
    known_check_answers(known, x, number_at(outcome, "logdet"));
    free(x);
    free(saved.values);
}

static void from_an_npy_file_with_spilling(void **state)
{
    (void)state;
    /* The matrix's file has no name in its folder, so it vanishes even if the test is killed. */
    int fd = -1;
    char path[32];
    assert_ok(scratch_open(".", &fd));
    fd = dup(fd); /* unlike the first, this one passes to the command */
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct known known = known_create(n);
    struct stat before;
    write_inputs(&known, path);
    assert_int_equal(fstat(fd, &before), 0);
    check_outcome(&known,
                  run(1, "sluice solve %s b.npy -o x.npy --json --scratch . --host-memory %" PRId64,
                      path, spilling_budget()));
    check_unchanged(&known, fd, &before);
    known_destroy(&known);
}

static bool has_enough(const char *what, int64_t needed, int64_t spare)
{
    if (needed > spare)
        printf("skipped: this needs %s of %s, and %s is free\n", size_text(needed).text, what,
               size_text(spare).text);
    return needed <= spare;
}

/* The file case needs the square and a spilled triangle; a tenth more is for all else. */
static bool has_room(bool in_place)
{
    struct statvfs space = {0};
    statvfs(".", &space);
    const int64_t disk = in_place ? 0 : square_bytes() * 3 / 2;
    const int64_t memory =
        (in_place ? square_bytes() : spilling_budget()) + (scratch_is_in_ram(".") ? disk : 0);
    return has_enough("memory", memory + memory / 10, limits_memory()) &&
           has_enough("space in $TMPDIR", disk + disk / 10,
                      (int64_t)(space.f_bavail * space.f_frsize));
}

int main(int argc, char *argv[])
{
    const char *name = argc > 1 ? argv[1] : "";
    const bool in_place = strcmp(name, "array") == 0;
    char *end = "";
    n = argc > 2 ? strtoll(argv[2], &end, 10) : FULL_ORDER;
    if ((!in_place && strcmp(name, "file") != 0) || argc > 3 || *end || n < LEAST_ORDER ||
        n > KNOWN_MOST_ORDER) {
        fprintf(stderr, "usage: %s array|file [N]\nN is from %d to %d, and by default %d.\n",
                argv[0], LEAST_ORDER, KNOWN_MOST_ORDER, FULL_ORDER);
        return EXIT_USAGE;
    }

    setenv("TMPDIR", scratch_default_folder(), 1);
    run_setup(1, argv);
    if (!has_room(in_place))
        return EXIT_SKIPPED;
    const struct CMUnitTest on_array[] = {cmocka_unit_test(in_place_on_an_array)};
    const struct CMUnitTest on_file[] = {cmocka_unit_test(from_an_npy_file_with_spilling)};
    return in_place ? cmocka_run_group_tests(on_array, NULL, NULL)
                    : cmocka_run_group_tests(on_file, NULL, NULL);
}
