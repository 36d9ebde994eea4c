/*
 * A matrix times one column. gemm would pack all of the matrix for it, and the rounding of a BLAS's
 * gemv depends on the leading dimension and the alignment, which differ between a tile and its
 * copy.
 */
#include "kernels/cpu/cpu.h"

/* COLUMNS share a pass over the result, and a sum runs in PARTS that are vectors' lanes. */
enum { COLUMNS = 4, PARTS = 16 };

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type */
#define DEFINE_GEMV(real)                                                                          \
    static void by_columns_##real(const sluice_tile *A, real alpha, const real *x,                 \
                                  real *restrict y)                                                \
    {                                                                                              \
        const real *a = A->data;                                                                   \
        const int64_t rows = A->rows;                                                              \
        const int64_t ld = A->ld;                                                                  \
        int64_t j = 0;                                                                             \
        for (; j + COLUMNS <= A->cols; j += COLUMNS, a += COLUMNS * ld) {                          \
            const real f[COLUMNS] = {alpha * x[j], alpha * x[j + 1], alpha * x[j + 2],             \
                                     alpha * x[j + 3]};                                            \
            for (int64_t i = 0; i < rows; i++)                                                     \
                y[i] += (f[0] * a[i] + f[1] * a[i + ld]) +                                         \
                        (f[2] * a[i + 2 * ld] + f[3] * a[i + 3 * ld]);                             \
        }                                                                                          \
        for (; j < A->cols; j++, a += ld)                                                          \
            for (int64_t i = 0; i < rows; i++)                                                     \
                y[i] += alpha * x[j] * a[i];                                                       \
    }                                                                                              \
                                                                                                   \
    static void by_rows_##real(const sluice_tile *A, real alpha, const real *x, real *y)           \
    {                                                                                              \
        for (int64_t j = 0; j < A->cols; j++) {                                                    \
            const real *a = (const real *)A->data + j * A->ld;                                     \
            real parts[PARTS] = {0};                                                               \
            real sum = 0;                                                                          \
            int64_t i = 0;                                                                         \
            for (; i + PARTS <= A->rows; i += PARTS)                                               \
                for (int part = 0; part < PARTS; part++)                                           \
                    parts[part] += a[i + part] * x[i + part];                                      \
            for (; i < A->rows; i++)                                                               \
                sum += a[i] * x[i];                                                                \
            for (int part = 0; part < PARTS; part++)                                               \
                sum += parts[part];                                                                \
            y[j] += alpha * sum;                                                                   \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_GEMV(float)
DEFINE_GEMV(double)

sluice_status cpu_gemv(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
    (void)task;
    const bool by_rows = is_transposed(op->trans_a);
    const double alpha = (double)op->alpha;
    if (tiles[0].type == SLUICE_F32)
        (by_rows ? by_rows_float : by_columns_float)(&tiles[0], (float)alpha, tiles[1].data,
                                                     tiles[2].data);
    else
        (by_rows ? by_rows_double : by_columns_double)(&tiles[0], alpha, tiles[1].data,
                                                       tiles[2].data);
    return SLUICE_OK;
}
