/*
 * Products with a tall block of a few reflectors. BLAS would spend much of their time on packing
 * operands that are hardly used again. These loops work in place: twelve registers hold a patch of
 * the small matrix, while the rows of four columns of V and three of C stream past.
 */
#include "base/number.h"
#include "kernels/cpu/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { MOST_COLS = 32, LANES = 4, V_COLS = 4, C_COLS = 3 };
/* So many rows of a patch's columns of C stay in the first cache, and those of V in the second. */
enum { BAND = 512 };

#define VECTORIZED __attribute__((target("avx2,fma")))
/* With constant bounds the loops over a patch unroll, and its arrays become registers. */
#define UNROLLED __attribute__((always_inline)) VECTORIZED static inline
#define for_unrolled(index, count)                                                                 \
    _Pragma("GCC unroll 4") for (int(index) = 0; (index) < (count); (index)++)

/* The first elements of a patch's columns. */
struct patch {
    const double *V;
    double *C, *W;
    int64_t v_ld, c_ld, w_ld;
    int64_t rows;
};

/* W += V^T C */
UNROLLED void project(struct patch p, int c_cols)
{
    __m256d sums[V_COLS][C_COLS] = {0};
    int64_t row = 0;
    for (; row + LANES <= p.rows; row += LANES) {
        __m256d c[C_COLS];
        for_unrolled (j, c_cols)
            c[j] = _mm256_loadu_pd(p.C + row + j * p.c_ld);
        for_unrolled (i, V_COLS) {
            const __m256d v = _mm256_loadu_pd(p.V + row + i * p.v_ld);
            for_unrolled (j, c_cols)
                sums[i][j] = _mm256_fmadd_pd(v, c[j], sums[i][j]);
        }
    }
    for_unrolled (j, c_cols) {
        for_unrolled (i, V_COLS) {
            double sum = (sums[i][j][0] + sums[i][j][1]) + (sums[i][j][2] + sums[i][j][3]);
            for (int64_t rest = row; rest < p.rows; rest++)
                sum += p.V[rest + i * p.v_ld] * p.C[rest + j * p.c_ld];
            p.W[i + j * p.w_ld] += sum;
        }
    }
}

/* C -= V W */
UNROLLED void subtract(struct patch p, int c_cols)
{
    __m256d w[V_COLS][C_COLS];
    for_unrolled (j, c_cols)
        for_unrolled (i, V_COLS)
            w[i][j] = _mm256_set1_pd(p.W[i + j * p.w_ld]);
    int64_t row = 0;
    for (; row + LANES <= p.rows; row += LANES) {
        __m256d c[C_COLS];
        for_unrolled (j, c_cols)
            c[j] = _mm256_loadu_pd(p.C + row + j * p.c_ld);
        for_unrolled (i, V_COLS) {
            const __m256d v = _mm256_loadu_pd(p.V + row + i * p.v_ld);
            for_unrolled (j, c_cols)
                c[j] = _mm256_fnmadd_pd(v, w[i][j], c[j]);
        }
        for_unrolled (j, c_cols)
            _mm256_storeu_pd(p.C + row + j * p.c_ld, c[j]);
    }
    for (; row < p.rows; row++)
        for (int j = 0; j < c_cols; j++)
            for (int i = 0; i < V_COLS; i++)
                p.C[row + j * p.c_ld] -= p.V[row + i * p.v_ld] * p.W[i + j * p.w_ld];
}

/* All of V, whose columns come in fours, against `c_cols` columns of C. */
UNROLLED void sweep(struct patch p, int64_t v_cols, int c_cols, bool projects)
{
    for (int64_t i = 0; i < v_cols; i += V_COLS, p.V += V_COLS * p.v_ld, p.W += V_COLS) {
        if (projects)
            project(p, c_cols);
        else
            subtract(p, c_cols);
    }
}

VECTORIZED static void multiply(sluice_tile V, sluice_tile C, sluice_tile W, bool projects)
{
    for (int64_t top = 0; top < V.rows; top += BAND) {
        for (int64_t j = 0; j < C.cols; j += C_COLS) {
            const struct patch p = {.V = (double *)V.data + top,
                                    .C = (double *)C.data + top + j * C.ld,
                                    .W = (double *)W.data + j * W.ld,
                                    .v_ld = V.ld,
                                    .c_ld = C.ld,
                                    .w_ld = W.ld,
                                    .rows = min64(BAND, V.rows - top)};
            if (C.cols - j == 1)
                sweep(p, V.cols, 1, projects);
            else if (C.cols - j == 2)
                sweep(p, V.cols, 2, projects);
            else
                sweep(p, V.cols, C_COLS, projects);
        }
    }
}

static bool suits(const sluice_tile *V)
{
    return V->type == SLUICE_F64 && V->cols <= MOST_COLS && V->cols % V_COLS == 0 &&
           __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#endif

sluice_status cpu_thin_gemm(sluice_task *task, const struct tile_op *op, const sluice_tile tiles[])
{
#ifdef __x86_64__
    const bool projects = is_transposed(op->trans_a);
    if (suits(&tiles[0]) && !op->trans_b && op->alpha == (projects ? 1 : -1) && op->beta == 1) {
        multiply(tiles[0], tiles[projects ? 1 : 2], tiles[projects ? 2 : 1], projects);
        return SLUICE_OK;
    }
#endif
    return cpu_gemm(task, op, tiles);
}
