/* At ten times the size, the command takes the time and memory that the larger job needs. */
#include "cli/dense.h"
#include "cli/run.h"

#include <math.h>

enum { GROWTH = 10 };

struct job {
    const char *name, *command;
    void (*write)(FILE *file, int size);
    int size;           /* the usual one */
    double work_growth; /* at GROWTH times that */
    double bytes;       /* that the job must hold for each unit of its size */
};

/* A symmetric matrix of `size` elements, whose diagonal dominates. */
static double element(int row, int col, int order)
{
    return row == col ? order + 0.5 : 1.0 / (2 + (row + col) % 7);
}

static void write_csv(FILE *file, int size)
{
    const int order = (int)sqrt(size);
    for (int k = 0; k < order * order; k++)
        fprintf(file, "%.3f%c", element(k / order, k % order, order), (k + 1) % order ? ',' : '\n');
}

static void write_labelled_column(FILE *file, int size)
{
    fputs("\"x\"\n", file);
    for (int k = 1; k <= size; k++)
        fprintf(file, "\"%d\" %d.5\n", k, k % 10);
}

static void write_utf16_line(FILE *file, int size)
{
    for (int k = 0; k < size; k++)
        fwrite("7\0.\0005\0\t", 8, 1, file);
}

/* The matrix stays small, and so must the memory. */
static void write_duplicates(FILE *file, int size)
{
    enum { ORDER = 500 };
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", ORDER, ORDER,
            size);
    for (int k = 0; k < size; k++) {
        const int row = 1 + k / 2 % ORDER, col = k % 2 ? 1 + k / 2 % 499 : row;
        fprintf(file, "%d %d %d\n", row, col, row == col ? 9 : 1);
    }
}

static void write_npy(FILE *file, int size)
{
    const int order = (int)sqrt(size);
    assert_int_equal(fclose(npy_start("input", (struct dense){order, order, 'd', false, NULL})), 0);
    assert_int_equal(fseek(file, 0, SEEK_END), 0);
    for (int k = 0; k < order * order; k++)
        fwrite(&(double){element(k / order, k % order, order)}, sizeof(double), 1, file);
}

/* An absorber of 32 x 32 x `layers` cells, which is still open for more regions. */
static void start_problem(FILE *file, int layers)
{
    fprintf(file,
            "{\"grid\": {\"size\": [32, 32, %d], \"cells\": [32, 32, %d]}, \"history\": 4,"
            " \"materials\": {\"m\": {\"total\": [1], \"source\": [1]}}, \"regions\": [",
            layers, layers);
}

static void write_cells(FILE *file, int size)
{
    start_problem(file, size / 1024);
    fputs("{\"material\": \"m\", \"box\": [0, 32, 0, 32, 0, 1e9]}]}", file);
}

static void write_regions(FILE *file, int size)
{
    start_problem(file, size / 1024);
    for (int k = 0; k < size; k++)
        fprintf(file, "%s{\"material\": \"m\", \"box\": [%d, %d, %d, %d, %d, %d]}", k ? ",\n" : "",
                k % 32, k % 32 + 1, k / 32 % 32, k / 32 % 32 + 1, k / 1024, k / 1024 + 1);
    fputs("]}", file);
}

static struct outcome cost_of(const struct job *job, int size)
{
    FILE *file = fopen("input", "wb");
    require(file, "cannot create the input");
    job->write(file, size);
    assert_int_equal(fclose(file), 0);
    const struct outcome *outcome = run(1, "sluice %s --threads 1 --quiet", job->command);
    assert_succeeded(outcome);
    return *outcome;
}

/* The time is the processor's, which other programs disturb little. A square law gives 100. */
static void each_job_grows_as_it_must(void **state)
{
    (void)state;
    static const struct job jobs[] = {
        {"delimited text", "solve input", write_csv, 1000000, 32, 4},
        {"row labels", "solve input", write_labelled_column, 200000, 10, 24},
        {"one line of UTF-16", "solve input", write_utf16_line, 200000, 10, 24},
        {"duplicate entries", "solve input", write_duplicates, 300000, 10, 0},
        {".npy", "solve input", write_npy, 2000000, 32, 4},
        {".npy in 16 MiB", "solve input --host-memory 16M", write_npy, 2000000, 32, 0},
        {"cells", "transport input", write_cells, 32 * 1024, 10, 160},
        {"regions", "transport input", write_regions, 10 * 1024, 12, 1200},
    };
    for (size_t k = 0; k < sizeof jobs / sizeof *jobs; k++) {
        const struct job *job = &jobs[k];
        const struct outcome usual = cost_of(job, job->size);
        const struct outcome large = cost_of(job, GROWTH * job->size);
        print_message("%s: %.2f s and %.0f MB, then %.2f s and %.0f MB\n", job->name,
                      usual.cpu_seconds, usual.peak_bytes / 1e6, large.cpu_seconds,
                      large.peak_bytes / 1e6);
        assert_below(large.cpu_seconds, 2.5 * job->work_growth * usual.cpu_seconds);
        assert_below(large.peak_bytes - usual.peak_bytes,
                     1.5 * (GROWTH - 1) * job->size * job->bytes + 20e6);
    }
}

#define LONG_LINE "(head -c $n /dev/zero | tr '\\0' ' '; echo 2) | gzip -1 | sluice solve -"

static void a_line_has_a_limit(void **state)
{
    (void)state;
    assert_succeeded(run(1, "n=%d; " LONG_LINE, (64 << 20) - 2));
    assert_refused(run(1, "n=%d; " LONG_LINE, (64 << 20) - 1), 2,
                   "line 1: a line must be shorter than 64 MiB");
}

/* Slabs along each axis hide the lowest region, which only a look at each crossing would show. */
static void crossing_regions_have_a_limit(void **state)
{
    (void)state;
    enum { SLABS = 3000 };
    FILE *file = fopen("input", "w");
    require(file, "cannot create the input");
    fputs("{\"grid\": {\"size\": [6e3, 6e3, 6e3], \"cells\": [6e3, 6e3, 6e3]}, \"materials\":"
          " {\"a\": {\"total\": [1]}, \"b\": {\"total\": [1]}}, \"regions\":"
          " [{\"material\": \"a\", \"box\": [0, 6e3, 0, 6e3, 0, 6e3]}",
          file);
    for (int k = 0; k < 4 * SLABS; k++) {
        int box[] = {0, 2 * SLABS, 0, 2 * SLABS, 0, 2 * SLABS};
        const int kind = k / SLABS, axis = kind % 3;
        box[2 * axis] = 2 * (k % SLABS) + kind / 3;
        box[2 * axis + 1] = box[2 * axis] + 1;
        fprintf(file, ",\n{\"material\": \"b\", \"box\": [%d, %d, %d, %d, %d, %d]}", box[0], box[1],
                box[2], box[3], box[4], box[5]);
    }
    fputs("]}", file);
    assert_int_equal(fclose(file), 0);
    assert_refused(run(1, "sluice transport input"), 2, "the regions cross each other too often");
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_grows_as_it_must),
        cmocka_unit_test(a_line_has_a_limit),
        cmocka_unit_test(crossing_regions_have_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
