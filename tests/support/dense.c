#include "support/dense.h"

#include "base/number.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

void zgemm_(const char *trans_a, const char *trans_b, const int *m, const int *n, const int *k,
            const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
            const void *beta, void *c, const int *ldc, size_t, size_t);

enum { PADDING = 3 };

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static bool is_single(sluice_type type)
{
    return type == SLUICE_F32 || type == SLUICE_C64;
}

bool dense_is_complex(sluice_type type)
{
    return type == SLUICE_C64 || type == SLUICE_C128;
}

double dense_epsilon(sluice_type type)
{
    return is_single(type) ? 0x1p-24 : 0x1p-53;
}

static void store(sluice_type type, void *array, int64_t at, double complex value)
{
    if (type == SLUICE_F32)
        ((float *)array)[at] = (float)creal(value);
    else if (type == SLUICE_F64)
        ((double *)array)[at] = creal(value);
    else if (type == SLUICE_C64)
        ((float complex *)array)[at] = (float complex)value;
    else
        ((double complex *)array)[at] = value;
}

static double complex load(sluice_type type, const void *array, int64_t at)
{
    if (dense_is_complex(type))
        return is_single(type) ? ((const float complex *)array)[at]
                               : ((const double complex *)array)[at];
    return is_single(type) ? ((const float *)array)[at] : ((const double *)array)[at];
}

struct dense dense_zeros(int64_t rows, int64_t cols)
{
    /* OpenBLAS's zgemv reads one step past a vector, which for a row is one more column. */
    return (struct dense){rows, cols, allocate(rows * (cols + 1), sizeof(double complex))};
}

struct dense dense_random(sluice_type type, int64_t rows, int64_t cols, uint64_t *random)
{
    const struct dense A = dense_zeros(rows, cols);
    for (int64_t at = 0; at < rows * cols; at++) {
        const double real = 2 * random_unit(random) - 1;
        const double complex value = real + (2 * random_unit(random) - 1) * I;
        const double complex rounded = is_single(type) ? (float complex)value : value;
        A.values[at] = dense_is_complex(type) ? rounded : creal(rounded);
    }
    return A;
}

struct dense dense_block(struct dense A, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    const struct dense B = dense_zeros(rows, cols);
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++)
            *dense_at(B, i, j) = *dense_at(A, row + i, col + j);
    return B;
}

struct dense dense_copy(sluice_op op, struct dense A)
{
    if (op == SLUICE_AS_IS)
        return dense_block(A, 0, 0, A.rows, A.cols);
    const struct dense B = dense_zeros(A.cols, A.rows);
    for (int64_t j = 0; j < A.cols; j++)
        for (int64_t i = 0; i < A.rows; i++)
            *dense_at(B, j, i) =
                op == SLUICE_ADJOINT ? conj(*dense_at(A, i, j)) : *dense_at(A, i, j);
    return B;
}

struct dense dense_product(sluice_op op_a, struct dense A, sluice_op op_b, struct dense B)
{
    const struct dense C = dense_zeros(op_a ? A.cols : A.rows, op_b ? B.rows : B.cols);
    const int m = (int)C.rows;
    const int n = (int)C.cols;
    const int k = (int)(op_a ? A.rows : A.cols);
    if (m && n && k)
        zgemm_(
            &"NTC"[op_a], &"NTC" [op_b], &m, &n, &k, &(double complex) { 1 }, A.values,
            &(int){(int)A.rows}, B.values, &(int){(int)B.rows}, &(double complex){0}, C.values, &m,
            1, 1);
    return C;
}

struct dense dense_from_array(sluice_type type, const void *array, int64_t rows, int64_t cols)
{
    const struct dense A = dense_zeros(rows, cols);
    for (int64_t at = 0; at < rows * cols; at++)
        A.values[at] = load(type, array, at);
    return A;
}

void dense_free(struct dense A)
{
    free(A.values);
}

void *dense_to_array(sluice_type type, struct dense A)
{
    void *array = allocate(A.rows * A.cols, sluice_type_size(type));
    for (int64_t at = 0; at < A.rows * A.cols; at++)
        store(type, array, at, A.values[at]);
    return array;
}

double dense_distance(struct dense A, struct dense B)
{
    double norm = A.rows == B.rows && A.cols == B.cols ? 0 : NAN;
    for (int64_t j = 0; j < A.cols && !isnan(norm); j++) {
        double sum = 0;
        for (int64_t i = 0; i < A.rows; i++)
            sum += cabs(*dense_at(A, i, j) - (B.values ? *dense_at(B, i, j) : 0));
        norm = sum <= norm ? norm : sum;
    }
    return norm;
}

double dense_norm(struct dense A)
{
    return dense_distance(A, (struct dense){A.rows, A.cols, NULL});
}

static bool is_inside(sluice_part part, int64_t row, int64_t col)
{
    return !part || (part == SLUICE_LOWER ? row >= col : row <= col);
}

struct storage {
    int64_t ld;
    double complex elements[]; /* of the matrix's type */
};

static sluice_status fill(void *context, const sluice_tile *tile)
{
    const struct storage *storage = context;
    for (int64_t col = 0; col < tile->cols; col++) {
        const int64_t first = tile->first_row + (tile->first_col + col) * storage->ld;
        for (int64_t row = 0; row < tile->rows; row++)
            store(tile->type, tile->data, row + col * tile->ld,
                  load(tile->type, storage->elements, first + row));
    }
    return SLUICE_OK;
}

struct dense_matrix dense_to_flow(sluice_flow *flow, struct dense A, sluice_matrix_spec spec,
                                  bool in_array)
{
    const int64_t ld = A.rows + PADDING;
    struct storage *storage = allocate(ld * A.cols + 1, sizeof(double complex));
    storage->ld = ld;
    for (int64_t col = 0; col < A.cols; col++)
        for (int64_t row = 0; row < ld; row++)
            store(spec.type, storage->elements, row + col * ld,
                  row < A.rows && is_inside(spec.part, row, col) ? *dense_at(A, row, col) : NAN);

    spec.rows = A.rows;
    spec.cols = A.cols;
    if (in_array) {
        spec.array = storage->elements;
        spec.ld = ld;
    } else {
        spec.fill = fill;
        spec.fill_context = storage;
    }
    struct dense_matrix matrix = {.storage = storage};
    sluice_matrix_create(flow, &spec, &matrix.data);
    return matrix;
}

static int scattered_owner(void *flow, int64_t i, int64_t j)
{
    uint64_t seed = (uint64_t)(i * 1009 + j);
    return random_below(&seed, sluice_flow_ranks(flow));
}

struct dense_matrix dense_to_flow_randomly(sluice_flow *flow, struct dense A,
                                           sluice_matrix_spec spec, uint64_t *random)
{
    const int ranks = sluice_flow_ranks(flow);
    if (!spec.tile_rows)
        spec.tile_rows = 3 + random_below(random, 14);
    if (!spec.tile_cols)
        spec.tile_cols = spec.part ? spec.tile_rows : 3 + random_below(random, 14);

    /* As many draws for any number of ranks, so that one seed gives one problem. */
    const int distribution = random_below(random, 4);
    const int grid_rows = 1 + random_below(random, ranks);
    if (distribution == 0) {
        spec.owner = scattered_owner;
        spec.owner_context = flow;
    } else if (distribution == 1) {
        spec.grid_rows = grid_rows;
    } else if (distribution == 2 && spec.part && ranks >= 3) {
        spec.symmetric_ranks = ranks >= 6 ? 6 : 3;
    }
    return dense_to_flow(flow, A, spec, random_below(random, 3) == 0);
}

static void read_tile(sluice_flow *flow, sluice_data *data, int64_t i, int64_t j, struct dense A)
{
    const sluice_matrix_spec *spec = sluice_matrix_describe(data);
    const int64_t top = i * spec->tile_rows;
    const int64_t left = j * spec->tile_cols;
    const int64_t rows = min64(spec->tile_rows, A.rows - top);
    const int64_t cols = min64(spec->tile_cols, A.cols - left);
    const size_t size = sluice_type_size(spec->type);
    void *tile = allocate(rows * cols, size);
    const sluice_status status = sluice_read(flow, data, i, j, tile, (size_t)(rows * cols) * size);
    for (int64_t col = 0; col < cols; col++)
        for (int64_t row = 0; row < rows; row++)
            if (is_inside(spec->part, top + row, left + col))
                *dense_at(A, top + row, left + col) =
                    status ? NAN : load(spec->type, tile, row + col * rows);
    free(tile);
}

struct dense dense_from_flow(sluice_flow *flow, sluice_data *data)
{
    const sluice_matrix_spec *spec = sluice_matrix_describe(data);
    const struct dense A = dense_zeros(spec->rows, spec->cols);
    const sluice_range tiles = sluice_all(data);
    for (int64_t j = 0; j < tiles.end_j; j++)
        for (int64_t i = 0; i < tiles.end_i; i++)
            if (is_inside(spec->part, i, j))
                read_tile(flow, data, i, j, A);
    return A;
}

sluice_status dense_release(sluice_flow *flow, struct dense_matrix matrix)
{
    sluice_data_destroy(matrix.data);
    const sluice_status status = sluice_wait(flow);
    free(matrix.storage);
    return status;
}
