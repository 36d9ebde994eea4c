#include "engine/tiled.h"

#include <string.h>

/* The panels that the flow holds at once: a gathered one, and two that other ranks sent. */
enum { PANELS_IN_FLOW = 3 };

static struct tiled allocate(struct job *job, const struct operand *given, struct shape shape,
                             struct shape tile)
{
    struct tiled X = {
        .job = job,
        .given = given,
        .rows = route_allocate(job, job->team->down, &given->rows, shape.rows, tile.rows),
        .cols = route_allocate(job, job->team->across, &given->cols, shape.cols, tile.cols)};
    X.exchange = exchange_allocate(job, &X.rows, &X.cols);
    return X;
}

static struct array allocate_array(struct job *job, int64_t rows, int64_t cols)
{
    return (struct array){job_allocate(job, rows * cols, job->size), greater(rows, 1)};
}

/* A tile lies in one array. */
static int64_t fitting(const struct axis *given, const struct axis *tiled)
{
    const int64_t room = axis_mine(given);
    return axis_mine(tiled) <= room ? axis_mine(tiled) : room - room % tiled->block;
}

struct tiled tiled_allocate_output(struct job *job, const struct operand *given, struct shape tile)
{
    const struct shape whole = {given->rows.length, given->cols.length};
    struct tiled X = allocate(job, given, whole, tile);
    const int64_t rows = axis_mine(&X.rows.tiled);
    const int64_t cols = axis_mine(&X.cols.tiled);
    X.rows.fitting = fitting(&given->rows, &X.rows.tiled);
    X.cols.fitting = fitting(&given->cols, &X.cols.tiled);
    X.store = (struct store){
        .main = {operand_corner(given, job->call->type), given->ld},
        .below = allocate_array(job, rows - X.rows.fitting, greater(cols, axis_mine(&given->cols))),
        .beside = allocate_array(job, X.rows.fitting, cols - X.cols.fitting),
        .rows = X.rows.fitting,
        .cols = X.cols.fitting};
    job->bytes +=
        PANELS_IN_FLOW * (double)job->size *
        (double)(whole.rows * lesser(tile.cols, whole.cols) + cols * lesser(tile.rows, whole.rows));
    return X;
}

static struct store plain_store(struct array array)
{
    return (struct store){array, array, array, INT64_MAX, INT64_MAX};
}

struct tiled tiled_allocate_panel(struct job *job, const struct operand *given, struct shape panel,
                                  struct shape tile)
{
    struct tiled X = allocate(job, given, panel, tile);
    X.store = plain_store(allocate_array(job, axis_mine(&X.rows.tiled), X.cols.most));
    return X;
}

static void locate(void *context, sluice_tile *tile)
{
    const struct tiled *X = context;
    const struct axis *rows = &X->rows.tiled;
    const struct axis *cols = &X->cols.tiled;
    const struct array array =
        store_at(&X->store, X->job->size, axis_count(rows, rows->me, tile->first_row),
                 axis_count(cols, cols->me, tile->first_col));
    tile->data = array.data;
    tile->ld = array.ld;
}

static void register_matrix(struct tiled *X, sluice_part part)
{
    const sluice_matrix_spec spec = {.type = X->job->call->type,
                                     .part = part,
                                     .rows = X->rows.tiled.length,
                                     .cols = X->cols.tiled.length,
                                     .tile_rows = X->rows.tiled.block,
                                     .tile_cols = X->cols.tiled.block,
                                     .grid_rows = X->rows.tiled.processes,
                                     .grid_cols = X->cols.tiled.processes,
                                     .locate = locate,
                                     .locate_context = X};
    job_check(X->job, sluice_matrix_create(X->job->flow, &spec, &X->matrix));
}

/* Between the two moves, the rows are those of the tiles and the columns still the caller's. */
static struct store halfway(const struct tiled *X)
{
    struct store store = X->store;
    store.cols = INT64_MAX;
    return store;
}

static void move_rows(const struct tiled *X, const struct operand *given, bool goes_back)
{
    const struct store blocks =
        plain_store((struct array){operand_corner(given, X->job->call->type), given->ld});
    const struct store tiles = halfway(X);
    const struct terminal ends[] = {{&X->rows.at_blocks, &blocks}, {&X->rows.at_tiles, &tiles}};
    exchange_rows(&X->exchange, &X->rows, ends[goes_back], ends[!goes_back],
                  axis_mine(&given->cols));
}

static void move_columns(const struct tiled *X, int64_t first_row, bool goes_back)
{
    const struct store blocks = halfway(X);
    const struct terminal ends[] = {{&X->cols.at_blocks, &blocks}, {&X->cols.at_tiles, &X->store}};
    const struct axis *rows = &X->rows.tiled;
    const int64_t seam = lesser(X->store.rows, axis_mine(rows));
    exchange_columns(&X->exchange, &X->cols, ends[goes_back], ends[!goes_back],
                     axis_count(rows, rows->me, first_row), seam);
    exchange_columns(&X->exchange, &X->cols, ends[goes_back], ends[!goes_back], seam,
                     axis_mine(rows));
}

void tiled_enter(struct tiled *X, sluice_part part, struct labels rows, struct labels cols)
{
    route_plan(&X->rows, &X->given->rows, rows, true);
    route_plan(&X->cols, &X->given->cols, cols, true);
    move_rows(X, X->given, false);
    move_columns(X, 0, false);
    register_matrix(X, part);
}

void tiled_leave(struct tiled *X, struct labels rows, struct labels cols)
{
    tiled_drop(X);
    route_plan(&X->rows, &X->given->rows, rows, true);
    route_plan(&X->cols, &X->given->cols, cols, true);
    move_columns(X, 0, true);
    move_rows(X, X->given, true);
}

void tiled_load(struct tiled *X, struct selection rows, struct selection cols)
{
    struct operand panel = *X->given;
    panel.rows = axis_within(panel.rows, rows.start, rows.end - rows.start);
    panel.cols = axis_within(panel.cols, cols.start, cols.end - cols.start);
    route_plan(&X->rows, &panel.rows, rows.labels, false);
    route_plan(&X->cols, &panel.cols, cols.labels, true);
    move_rows(X, &panel, false);
    move_columns(X, rows.labels.shift, false);
    register_matrix(X, SLUICE_FULL);
}

void tiled_drop(struct tiled *X)
{
    job_check(X->job, sluice_wait(X->job->flow));
    sluice_data_destroy(X->matrix);
    X->matrix = NULL;
}

/* NULL if another process has it. */
static char *diagonal_element(const struct tiled *X, int64_t i)
{
    const struct axis *rows = &X->rows.tiled;
    const struct axis *cols = &X->cols.tiled;
    if (axis_owner(rows, i) != rows->me || axis_owner(cols, i) != cols->me)
        return NULL;
    const int64_t row = axis_count(rows, rows->me, i);
    return store_at(&X->store, X->job->size, row, axis_count(cols, cols->me, i)).data;
}

void tiled_make_diagonal_real(const struct tiled *X)
{
    const size_t half = (size_t)X->job->size / 2;
    for (int64_t i = 0; is_complex(X->job->call->type) && i < X->rows.tiled.length; i++) {
        char *element = diagonal_element(X, i);
        if (element)
            memset(element + half, 0, half);
    }
}

int tiled_first_zero_on_diagonal(const struct tiled *X)
{
    int64_t first = INT64_MAX;
    for (int64_t i = lesser(X->rows.tiled.length, X->cols.tiled.length) - 1; i >= 0; i--) {
        const char *element = diagonal_element(X, i);
        if (element && is_zero(element_value(X->job->call->type, element)))
            first = i;
    }
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT64_T, MPI_MIN, X->job->team->all);
    return first == INT64_MAX ? 0 : (int)first + 1;
}
