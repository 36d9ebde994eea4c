/*
 * Opening and saving through a flow, alone or under a launcher. Each rank works in a folder of its
 * own, as if on a node of its own.
 */
#include "fixture.h"

#include <pthread.h>
#include <signal.h>
#include <sluice/sluice.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static sluice_flow *flow;
static int rank, last_rank;

static double complex formula(sluice_type type, int64_t row, int64_t col)
{
    const double real = (double)(row + 2048 * col) + 0.5;
    return element_of(type).kind == 'c' ? real + (double)col * I : real;
}

static sluice_status fill_by_formula(void *context, const sluice_tile *tile)
{
    (void)context;
    for (int64_t col = 0; col < tile->cols; col++)
        for (int64_t row = 0; row < tile->rows; row++)
            set_element(tile->type, tile->data, row + col * tile->ld,
                        formula(tile->type, tile->first_row + row, tile->first_col + col));
    return SLUICE_OK;
}

static sluice_status save(sluice_matrix_spec spec, const char *path, unsigned flags)
{
    sluice_data *matrix = NULL;
    if (!spec.fill)
        spec.fill = fill_by_formula;
    assert_ok(sluice_matrix_create(flow, &spec, &matrix));
    const sluice_status status = sluice_matrix_save(flow, matrix, path, flags);
    sluice_data_destroy(matrix);
    return status;
}

static sluice_matrix_spec shape(int64_t rows, int64_t cols, int64_t tile)
{
    return (sluice_matrix_spec){
        .type = SLUICE_F64, .rows = rows, .cols = cols, .tile_rows = tile, .tile_cols = tile};
}

static void check_saving(sluice_matrix_spec spec, const char *path, unsigned flags)
{
    assert_ok(save(spec, path, flags));
    if (rank) {
        assert_int_equal(count_files(), 0);
        return;
    }
    struct array array;
    assert_ok(load_file(path, &array));
    assert_true(array.rows == spec.rows && array.cols == spec.cols);
    assert_int_equal(array.is_vector, flags == SLUICE_SAVE_VECTOR && spec.cols == 1);
    double complex *values = read_whole(&array);
    for (int64_t k = 0; k < spec.rows * spec.cols; k++) {
        const int64_t row = k % spec.rows, col = k / spec.rows;
        require(values[k] == (is_in_part(spec.part, row, col) ? formula(spec.type, row, col) : 0),
                "%s is wrong at (%d, %d)", path, (int)row, (int)col);
    }
    free(values);
    close(array.fd);
}

static void saves_every_type_and_part_in_every_format(void **state)
{
    (void)state;
    static const char *const paths[] = {"a.npy", "a.npy.gz", "a.mtx", "a.csv"};
    for (int k = 0; k < 12; k++) {
        sluice_matrix_spec spec = shape(13, k % 3 ? 13 : 7, 5);
        spec.part = k % 3;
        spec.type = SLUICE_F32 + (k + k / 4) % 4;
        check_saving(spec, paths[k % 4], 0);
    }
    check_saving(shape(9, 1, 4), "a.npy", SLUICE_SAVE_VECTOR);
    check_saving(shape(9, 2, 4), "a.npy", SLUICE_SAVE_VECTOR);
    check_saving(shape(0, 1, 0), "a.npy", SLUICE_SAVE_VECTOR);
    check_saving(shape(0, 0, 0), "a.mtx", 0);
}

static void saves_more_than_is_sent_at_once(void **state)
{
    (void)state;
    sluice_matrix_spec spec = shape(1500, 1500, 400);
    spec.type = SLUICE_C128;
    check_saving(spec, "a.npy", 0);
}

static void a_check_writes_nothing(void **state)
{
    (void)state;
    assert_ok(sluice_matrix_save(flow, NULL, "a.csv", SLUICE_SAVE_CHECK));
    assert_ok(save(shape(2, 2, 1), "a.npy", SLUICE_SAVE_CHECK));
    assert_fails(sluice_matrix_save(flow, NULL, "no/a.npy", SLUICE_SAVE_CHECK), SLUICE_EINVAL,
                 "does not exist");
    assert_fails(sluice_matrix_save(flow, NULL, "a.npy", 0), SLUICE_EINVAL, "no real or complex");
    assert_fails(save(shape(2, 2, 1), "a.npy", 64), SLUICE_EINVAL, "unknown flags");
    assert_int_equal(count_files(), 0);
}

static sluice_status fail_in_the_last_tile(void *context, const sluice_tile *tile)
{
    if (tile->first_row == 4 && tile->first_col == 4)
        return sluice_fail(SLUICE_EKERNEL, "the last tile failed");
    return fill_by_formula(context, tile);
}

static void assert_old_file_is_alone(const char *path)
{
    assert_file_holds(path, "old");
    assert_int_equal(count_files(), 1);
    assert_ok(sluice_wait(flow));
}

static void a_failure_of_the_flow_keeps_the_old_file(void **state)
{
    (void)state;
    write_text("a.npy", "old");
    sluice_matrix_spec spec = shape(5, 5, 2);
    spec.fill = fail_in_the_last_tile;
    assert_fails(save(spec, "a.npy", 0), SLUICE_EKERNEL, "the last tile failed");
    assert_old_file_is_alone("a.npy");

    if (rank == last_rank)
        sluice_flow_fail(flow, SLUICE_ENOTPD, "an earlier failure");
    assert_fails(save(shape(5, 5, 2), "a.npy", 0), SLUICE_ENOTPD, "an earlier failure");
    assert_old_file_is_alone("a.npy");
}

/* Act as if the disk were full once a file has `bytes`. */
static void limit_files(rlim_t bytes)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void a_full_disk_keeps_the_old_file(void **state)
{
    (void)state;
    write_text("a.mtx", "old");
    sluice_matrix_spec spec = shape(40, 40, 16);
    spec.type = SLUICE_F32;
    /* The first limit stops the scratch copy, and the second only the longer text. */
    for (rlim_t limit = 1000; limit <= 8000; limit += 7000) {
        limit_files(rank ? RLIM_INFINITY : limit);
        const sluice_status status = save(spec, "a.mtx", 0);
        limit_files(RLIM_INFINITY);
        assert_fails(status, SLUICE_EIO, limit == 1000 ? "scratch folder" : "cannot write a.mtx");
        assert_old_file_is_alone("a.mtx");
    }
}

static void tiles_fill_themselves_from_a_file(void **state)
{
    (void)state;
    static const char text[] = "1,2,3\n4,5,6\n7,8,9\n";
    write_text("a.csv", text);
    sluice_file *file = NULL;
    assert_ok(sluice_file_open(flow, "a.csv", &file));
    const sluice_file_info *info = sluice_file_describe(file);
    assert_true(info->rows == 3 && info->cols == 3 && info->type == SLUICE_F64 && !info->is_vector);

    sluice_matrix_spec spec = shape(3, 3, 2);
    spec.fill = sluice_file_read;
    spec.fill_context = file;
    assert_ok(save(spec, "b.csv", 0));
    sluice_file_close(file);
    if (!rank)
        assert_file_holds("b.csv", text);
}

static void assert_open_fails(const char *path, const char *message)
{
    sluice_file *file = NULL;
    assert_fails(sluice_file_open(flow, path, &file), SLUICE_EINPUT, message);
    assert_null(file);
    assert_ok(sluice_wait(flow));
}

static void all_ranks_learn_of_one_bad_input(void **state)
{
    (void)state;
    assert_open_fails("missing", "cannot open missing: No such file");
    assert_open_fails(".", "is a folder");

    if (rank != last_rank)
        write_text("a", "1\n");
    assert_open_fails("a", last_rank ? ": cannot open a" : "cannot open a");
    write_text("a", rank ? "1\n" : "?\n");
    assert_open_fails("a", "a, line 1: '?'");
    if (!last_rank)
        return;

    write_text("a", rank == 1 ? "1 2\n" : "1\n");
    assert_open_fails("a", "rank 1: a is 1 x 2 here, but 1 x 1 on rank 0");
    write_text("a", rank == 1 ? "1j\n" : "1\n");
    assert_open_fails("a", "rank 1: a holds another type");
    write_text("a", rank == 1 ? "%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n"
                              : "1 3\n2 4\n");
    assert_open_fails("a", "rank 1: a is stored by columns here");
    write_text("a", "1\n");
    if (rank == 1)
        assert_true(!unlink("a") && !mkfifo("a", 0600));
    assert_open_fails("a", "rank 1: a is not a regular file");
}

enum { PIPED_ROWS = 50000 };

/* Write more than one piece of the spool. */
static void *feed_fifo(void *path)
{
    FILE *file = fopen(path, "w");
    for (int k = 0; file && k < PIPED_ROWS; k++)
        fprintf(file, "%99d\n", k);
    if (file)
        fclose(file);
    return NULL;
}

static void assert_counts_from_zero(const char *path, int rows)
{
    static double values[PIPED_ROWS];
    sluice_file *file = NULL;
    assert_ok(sluice_file_open(flow, path, &file));
    assert_int_equal(sluice_file_describe(file)->rows, rows);
    const sluice_tile tile = {
        .data = values, .rows = rows, .cols = 1, .ld = rows, .type = SLUICE_F64};
    memset(values, -1, sizeof values);
    assert_ok(sluice_file_read(file, &tile));
    for (int k = 0; k < rows; k++)
        assert_true(values[k] == k);
    sluice_file_close(file);
}

static void every_rank_gets_the_fifo_of_rank_0(void **state)
{
    (void)state;
    pthread_t feeder = 0;
    const bool feeds = !rank;
    if (feeds)
        assert_true(!mkfifo("fifo", 0600) && !pthread_create(&feeder, NULL, feed_fifo, "fifo"));
    assert_counts_from_zero("fifo", PIPED_ROWS);
    if (feeds)
        pthread_join(feeder, NULL);
}

static void pipe_to_standard_input(const char *text)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
}

static void every_rank_gets_the_standard_input_of_rank_0(void **state)
{
    (void)state;
    pipe_to_standard_input(rank ? "" : "0\n1\n2\n");
    assert_counts_from_zero("-", 3);
    pipe_to_standard_input("");
    assert_open_fails("-", "standard input is empty");

    sluice_file *file = NULL;
    pipe_to_standard_input("0\n1\n2\n");
    limit_files(rank == last_rank ? 2 : RLIM_INFINITY);
    const sluice_status status = sluice_file_open(flow, "-", &file);
    limit_files(RLIM_INFINITY);
    assert_fails(status, SLUICE_EIO, "cannot copy standard input to the scratch folder");
}

static int join(void **state)
{
    (void)state;
    assert_ok(sluice_flow_join((const char *const[]){"threads=2", NULL}, &flow));
    rank = sluice_flow_rank(flow);
    last_rank = sluice_flow_ranks(flow) - 1;
    return 0;
}

static int leave(void **state)
{
    (void)state;
    return sluice_flow_destroy(flow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(saves_every_type_and_part_in_every_format),
        test_in_folder(saves_more_than_is_sent_at_once),
        test_in_folder(a_check_writes_nothing),
        test_in_folder(a_failure_of_the_flow_keeps_the_old_file),
        test_in_folder(a_full_disk_keeps_the_old_file),
        test_in_folder(tiles_fill_themselves_from_a_file),
        test_in_folder(all_ranks_learn_of_one_bad_input),
        test_in_folder(every_rank_gets_the_fifo_of_rank_0),
        test_in_folder(every_rank_gets_the_standard_input_of_rank_0),
    };
    return cmocka_run_group_tests(tests, join, leave);
}
