/* Files far larger than the host budget, alone or under a launcher. */
#include "fixture.h"

#include "io/formats.h"

#include <fcntl.h>
#include <sluice/sluice.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* The budget holds exactly one of the largest tiles, and the matrix is 45 times that. */
enum { LARGEST_TILE = 256, BUDGET_BYTES = LARGEST_TILE * LARGEST_TILE * 8 };
enum { ROWS = 1800, COLS = 1650 };

/* For the buffers of MPI and of an export, and the records of tiles. The matrix has 23 MiB. */
enum { BUFFER_BYTES = 19 << 20 };

static sluice_flow *flow;
static int64_t resident_at_start;

static int64_t peak_resident_bytes(void)
{
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss * KIB;
}

static void assert_memory_was_bounded(void)
{
    int64_t peak = 0;
    assert_ok(sluice_flow_count(flow, SLUICE_PEAK_HOST_BYTES, &peak));
    assert_in_range(peak, 1, BUDGET_BYTES);
    if (!IS_SANITIZED)
        assert_below(peak_resident_bytes() - resident_at_start, BUDGET_BYTES + BUFFER_BYTES);
}

static int64_t bytes_spilled(void)
{
    int64_t bytes = 0;
    assert_ok(sluice_flow_count(flow, SLUICE_BYTES_TO_FILE, &bytes));
    return bytes;
}

static double formula(int64_t row, int64_t col)
{
    return (double)(row + ROWS * col);
}

static sluice_status write_formula(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    const sluice_tile *tile = &tiles[0];
    for (int64_t col = 0; col < tile->cols; col++)
        for (int64_t row = 0; row < tile->rows; row++)
            ((double *)tile->data)[row + col * tile->ld] =
                formula(tile->first_row + row, tile->first_col + col);
    return SLUICE_OK;
}

/* The matrix, written by tasks, so that its only copy is in memory or spilled. */
static sluice_data *computed_matrix(int64_t tile)
{
    static const sluice_kernel kernel = {.name = "formula", .cpu = write_formula};
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .rows = ROWS, .cols = COLS, .tile_rows = tile, .tile_cols = tile};
    sluice_data *matrix = NULL;
    assert_ok(sluice_matrix_create(flow, &spec, &matrix));
    const sluice_range all = sluice_all(matrix);
    for (int64_t i = 0; i < all.end_i; i++)
        for (int64_t j = 0; j < all.end_j; j++)
            sluice_submit(flow, &kernel, SLUICE_WRITE(matrix, i, j));
    return matrix;
}

static void check_saved(const char *path)
{
    if (sluice_flow_rank(flow))
        return;
    gzFile file = gzopen(path, "r");
    require(file, "cannot open %s", path);
    double column[ROWS];
    assert_int_equal(gzread(file, column, NPY_HEADER_BYTES), NPY_HEADER_BYTES);
    for (int col = 0; col < COLS; col++) {
        assert_int_equal(gzread(file, column, sizeof column), sizeof column);
        for (int row = 0; row < ROWS; row++)
            require(column[row] == formula(row, col), "%s is wrong at (%d, %d)", path, row, col);
    }
    assert_int_equal(gzread(file, column, 1), 0);
    assert_int_equal(gzclose(file), Z_OK);
}

static void a_spilled_matrix_is_saved(void **state)
{
    (void)state;
    const struct {
        int64_t tile;
        const char *path;
    } cases[] = {{LARGEST_TILE, "a.npy"}, {0, "b.npy.gz"}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        const int64_t before = bytes_spilled();
        sluice_data *matrix = computed_matrix(cases[k].tile);
        assert_ok(sluice_matrix_save(flow, matrix, cases[k].path, 0));
        assert_true(bytes_spilled() - before > ROWS * COLS * 8 / 2);
        sluice_data_destroy(matrix);
        check_saved(cases[k].path);
    }
    assert_memory_was_bounded();
}

/* Write "in.npy" in C order. Only its last ROWS x COLS hold the formula: the rest is a hole. */
static void write_input(int64_t rows, int64_t cols)
{
    FILE *file = fopen("in.npy", "w");
    require(file, "cannot create the input");
    char header[NPY_HEADER_BYTES];
    snprintf(header, sizeof header, "{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d)}",
             (int)rows, (int)cols);
    fprintf(file, NPY_MAGIC "\1%c%c%c%-*s\n", 0, NPY_HEADER_BYTES - 10, 0, NPY_HEADER_BYTES - 11,
            header);
    for (int64_t row = 0; row < ROWS; row++) {
        double values[COLS];
        for (int col = 0; col < COLS; col++)
            values[col] = formula(row, col);
        const int64_t index = (rows - ROWS + row) * cols + cols - COLS;
        assert_int_equal(fseeko(file, NPY_HEADER_BYTES + 8 * index, SEEK_SET), 0);
        assert_int_equal(fwrite(values, sizeof values, 1, file), 1);
    }
    assert_int_equal(fclose(file), 0);
}

static sluice_data *matrix_from(sluice_file *file, int64_t tile)
{
    const sluice_file_info *info = sluice_file_describe(file);
    const sluice_matrix_spec spec = {.type = info->type,
                                     .rows = info->rows,
                                     .cols = info->cols,
                                     .tile_rows = tile,
                                     .tile_cols = tile,
                                     .fill = sluice_file_read,
                                     .fill_context = file};
    sluice_data *matrix = NULL;
    assert_ok(sluice_matrix_create(flow, &spec, &matrix));
    return matrix;
}

static void an_input_streams_to_an_output(void **state)
{
    (void)state;
    sluice_file *file = NULL;
    write_input(ROWS, COLS);
    assert_ok(sluice_file_open(flow, "in.npy", &file));
    const int64_t tiles[] = {LARGEST_TILE, 100};
    for (int k = 0; k < COUNT_OF(tiles); k++) {
        const int64_t before = bytes_spilled();
        sluice_data *matrix = matrix_from(file, tiles[k]);
        assert_ok(sluice_matrix_save(flow, matrix, "out.npy", 0));
        if (sluice_flow_ranks(flow) == 1) /* a tile that can be read again is just dropped */
            assert_int_equal(bytes_spilled(), before);
        sluice_data_destroy(matrix);
        check_saved("out.npy");
    }
    sluice_file_close(file);
    assert_memory_was_bounded();
}

static void a_terabyte_costs_only_the_tiles_that_are_read(void **state)
{
    (void)state;
    enum { TILES = 1500, SIDE = LARGEST_TILE };
    static double tile[SIDE * SIDE];
    sluice_file *file = NULL;
    write_input(TILES * SIDE, TILES * SIDE);
    assert_ok(sluice_file_open(flow, "in.npy", &file));
    sluice_data *matrix = matrix_from(file, SIDE);
    for (int back = 1; back <= 3; back++) {
        assert_ok(sluice_read(flow, matrix, TILES - 1, TILES - back, tile, sizeof tile));
        for (int k = 0; k < SIDE * SIDE; k++)
            require(tile[k] == formula(ROWS - SIDE + k % SIDE, COLS - back * SIDE + k / SIDE),
                    "element %d is wrong", k);
    }
    sluice_data_destroy(matrix);
    assert_ok(sluice_wait(flow));
    sluice_file_close(file);
    assert_memory_was_bounded();
}

static int join(void **state)
{
    (void)state;
    char budget[32];
    snprintf(budget, sizeof budget, "host-memory=%d", BUDGET_BYTES);
    assert_ok(sluice_flow_join((const char *const[]){"threads=2", budget, NULL}, &flow));
    resident_at_start = peak_resident_bytes();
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
        test_in_folder(a_terabyte_costs_only_the_tiles_that_are_read),
        test_in_folder(an_input_streams_to_an_output),
        test_in_folder(a_spilled_matrix_is_saved),
    };
    return cmocka_run_group_tests(tests, join, leave);
}
