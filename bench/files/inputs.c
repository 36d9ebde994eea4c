#include "files/inputs.h"

#include "support/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NPY_HEADER_BYTES = 128, NPY_PREFIX_BYTES = 10 };

static const char *const a_paths[] = {[NPY_BY_ROWS] = BENCH_FILES "/files_rows.npy",
                                      [NPY_BY_COLUMNS] = BENCH_FILES "/files_columns.npy",
                                      [CSV] = BENCH_FILES "/files_a.csv",
                                      [MARKET] = BENCH_FILES "/files_a.mtx"};

static void remove_files(void)
{
    for (int i = 0; i < COUNT_OF(a_paths); i++)
        unlink(a_paths[i]);
    unlink(B_PATH);
    unlink(X_PATH);
}

static FILE *open_file(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file)
        die("cannot open %s: %s", path, strerror(errno));
    return file;
}

/* It is synced, so that no write-back disturbs the runs. */
static void finish_file(FILE *file, const char *path)
{
    if (fflush(file) || ferror(file) || fsync(fileno(file)) || fclose(file))
        die("cannot write %s: %s", path, strerror(errno));
}

static void put_npy_header(FILE *file, int64_t n, bool is_square, bool by_columns)
{
    enum { LENGTH = NPY_HEADER_BYTES - NPY_PREFIX_BYTES };
    char cols[24] = "", dictionary[LENGTH];
    if (is_square)
        snprintf(cols, sizeof cols, " %" PRId64, n);
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%cf8', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', by_columns ? "True" : "False",
             n, cols);
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, LENGTH, 0, LENGTH - 1, dictionary);
}

/* A is symmetric, so its rows are its columns. */
static void put_matrix(FILE *file, const struct dense_problem *problem, enum format format)
{
    const int64_t n = problem->n;
    const bool is_text = format == CSV || format == MARKET;
    if (format == MARKET)
        fprintf(file, "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n", n,
                n);
    if (!is_text)
        put_npy_header(file, n, true, format == NPY_BY_COLUMNS);
    for (int64_t j = 0; j < n; j++) {
        const double *column = dense_problem_column(problem, j);
        if (!is_text)
            fwrite(column, sizeof *column, (size_t)n, file);
        for (int64_t i = 0; is_text && i < n; i++)
            fprintf(file, "%.17g%c", column[i], format == CSV && i + 1 < n ? ',' : '\n');
    }
}

const char *inputs_write(const struct dense_problem *problem, enum format format)
{
    static bool will_remove;
    if (!will_remove)
        will_remove = atexit(remove_files) == 0;
    remove_files();

    FILE *file = open_file(a_paths[format], "wb");
    put_matrix(file, problem, format);
    finish_file(file, a_paths[format]);

    file = open_file(B_PATH, "wb");
    put_npy_header(file, problem->n, false, false);
    for (int64_t i = 0; i < problem->n; i++)
        fwrite(&(double){1}, sizeof(double), 1, file);
    finish_file(file, B_PATH);
    return a_paths[format];
}

void solution_check(const struct dense_problem *problem, const char *who)
{
    const size_t n = (size_t)problem->n;
    double *x = allocate(problem->n + 1, sizeof *x);
    FILE *file = open_file(X_PATH, "rb");
    if (fseek(file, NPY_HEADER_BYTES, SEEK_SET) || fread(x, sizeof *x, n + 1, file) != n)
        die("%s is wrong: it has not saved %zu numbers", who, n);
    fclose(file);
    unlink(X_PATH);
    dense_problem_check_solution(problem, x, who);
    free(x);
}
