/*
 * The micro-kernels for NEON against plain loops. It needs only the C library, so
 * that it can be built for another CPU and run in an emulator.
 */
#include "base/number.h"
#include "base/random.h"
#include "kernels/cpu/micro/micro.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TRIALS = 300, MOST_SIDE = 60, ROOM = 96 * 96 };

struct trial {
    const struct micro_kernels *micro;
    uint64_t seed;
    int number;
};

/* Of floats or doubles, and NaN beyond its elements. */
struct matrix {
    int64_t size, rows, cols, row_step, col_step;
    union {
        float floats[ROOM];
        double doubles[ROOM];
    } data;
};

static double get(const struct matrix *A, int64_t at)
{
    return A->size == sizeof(float) ? A->data.floats[at] : A->data.doubles[at];
}

static void put(struct matrix *A, int64_t at, double value)
{
    if (A->size == sizeof(float))
        A->data.floats[at] = (float)value;
    else
        A->data.doubles[at] = value;
}

static int64_t index_of(const struct matrix *A, int64_t i, int64_t j)
{
    return i * A->row_step + j * A->col_step;
}

static double element(const struct matrix *A, int64_t i, int64_t j)
{
    return get(A, index_of(A, i, j));
}

static bool toss(struct trial *t)
{
    return random_below(&t->seed, 2);
}

static int side(struct trial *t)
{
    return 1 + random_below(&t->seed, MOST_SIDE);
}

static struct matrix random_matrix(struct trial *t, int rows, int cols, bool by_rows)
{
    const int ld = (by_rows ? cols : rows) + 1 + random_below(&t->seed, 3);
    struct matrix A = {t->micro->size, rows, cols, by_rows ? ld : 1, by_rows ? 1 : ld, {{0}}};
    for (int at = 0; at < ROOM; at++)
        put(&A, at, NAN);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < cols; j++)
            put(&A, index_of(&A, i, j), random_unit(&t->seed) - 0.5);
    return A;
}

static struct lines rows_in_place(const struct trial *t, struct matrix *A)
{
    return (struct lines){&A->data, t->micro->lanes * A->row_step, A->row_step, A->col_step};
}

static struct lines rows_packed(const struct trial *t, struct matrix *A, void *room)
{
    const struct lines plain = rows_in_place(t, A);
    t->micro->pack(&plain, A->rows, A->cols, room);
    return (struct lines){room, t->micro->lanes * A->cols, 1, t->micro->lanes};
}

static void compare(const struct trial *t, const char *what, const struct matrix *found,
                    const struct matrix *wanted)
{
    const double tolerance = found->size == sizeof(float) ? 2e-5 : 4e-14;
    for (int at = 0; at < ROOM; at++) {
        const double a = get(found, at), b = get(wanted, at);
        if (!(fabs(a - b) <= tolerance) && !(isnan(a) && isnan(b))) {
            fprintf(stderr, "%s %d in reals of %d bytes: element %d is %g, not %g\n", what,
                    t->number, (int)found->size, at, a, b);
            exit(EXIT_FAILURE);
        }
    }
}

/* C = alpha A B^T + beta C, in all of C or in one triangle. */
static void try_product(struct trial *t)
{
    const int m = side(t), n = side(t), k = side(t), part = random_below(&t->seed, 3);
    struct matrix A = random_matrix(t, m, k, toss(t));
    struct matrix B = random_matrix(t, n, k, toss(t));
    struct matrix C = random_matrix(t, m, n, false), wanted = C, packed_a, packed_b;
    struct block_product product = {.C = &C.data,
                                    .rows = m,
                                    .cols = n,
                                    .depth = k,
                                    .ld = C.col_step,
                                    .alpha = t->number % 3 ? -1 : 0.75,
                                    .beta = random_below(&t->seed, 3) / 2.0,
                                    .least_offset = part == 1 ? 0 : -n,
                                    .most_offset = part == 2 ? 0 : m};
    const bool may_stay = A.row_step == 1 && m % t->micro->rows == 0;
    product.A = may_stay ? rows_in_place(t, &A) : rows_packed(t, &A, &packed_a.data);
    product.B = toss(t) ? rows_in_place(t, &B) : rows_packed(t, &B, &packed_b.data);

    for (int j = 0; j < n; j++) {
        const int64_t end = min64(j + product.most_offset + 1, m);
        for (int64_t i = max64(j + product.least_offset, 0); i < end; i++) {
            double sum = product.beta * element(&C, i, j);
            for (int p = 0; p < k; p++)
                sum += product.alpha * element(&A, i, p) * element(&B, j, p);
            put(&wanted, index_of(&C, i, j), sum);
            if (product.beta == 0)
                put(&C, index_of(&C, i, j), NAN);
        }
    }
    t->micro->multiply(&product);
    compare(t, "product", &C, &wanted);
}

/* Well conditioned, with NaN wherever it must not be read. */
static struct matrix random_triangle(struct trial *t, int order, bool is_unit)
{
    struct matrix U = random_matrix(t, order, order, toss(t));
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            put(&U, index_of(&U, i, j),
                i > j || (i == j && is_unit) ? NAN : element(&U, i, j) / 4 + 1.5 * (i == j));
    return U;
}

/* X = alpha X U^-1, or alpha X U. */
static void try_triangle(struct trial *t)
{
    const int m = side(t), n = side(t);
    const bool is_unit = toss(t), solves = toss(t);
    const double alpha = t->number % 3 ? 1 : -0.75;
    const struct matrix U = random_triangle(t, n, is_unit);
    struct matrix X = random_matrix(t, m, n, toss(t)), wanted = X, packed;
    for (int i = 0; i < m; i++) {
        for (int j = 0; j < n; j++) {
            const double diagonal = is_unit ? 1 : element(&U, j, j), old = element(&X, i, j);
            double sum = 0;
            for (int p = 0; p < j; p++)
                sum += element(solves ? &wanted : &X, i, p) * element(&U, p, j);
            put(&wanted, index_of(&X, i, j),
                solves ? (alpha * old - sum) / diagonal : alpha * (sum + old * diagonal));
        }
    }

    const struct lines plain = rows_in_place(t, &X);
    t->micro->apply_triangle(&(struct block_triangle){.X = rows_packed(t, &X, &packed.data),
                                                      .U = &U.data,
                                                      .row_step = U.row_step,
                                                      .col_step = U.col_step,
                                                      .rows = m,
                                                      .order = n,
                                                      .alpha = alpha,
                                                      .is_unit = is_unit,
                                                      .solves = solves});
    t->micro->unpack(&plain, m, n, &packed.data);
    compare(t, "triangle", &X, &wanted);
}

int main(void)
{
    const struct micro_kernels *const kernels[] = {&micro_neon_float, &micro_neon_double};
    for (int i = 0; i < 2; i++) {
        for (struct trial t = {kernels[i], 9, 0}; t.number < TRIALS; t.number++) {
            try_product(&t);
            try_triangle(&t);
        }
    }
    return EXIT_SUCCESS;
}
