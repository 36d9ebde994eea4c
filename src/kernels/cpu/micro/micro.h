/* Register-blocked kernels for one real type on one vector unit. Steps count elements. */
#ifndef SLUICE_KERNELS_CPU_MICRO_MICRO_H
#define SLUICE_KERNELS_CPU_MICRO_MICRO_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_TRIANGLE_ORDER = 256 };

/*
 * An operand as lines of some depth: the rows of A, or the columns of B. Element p of line i is at
 * (i / lanes) sliver_step + (i % lanes) line_step + p depth_step. That describes a matrix in place,
 * and also the packed form, where a sliver of `lanes` lines is one vector after another.
 */
struct lines {
    void *data;
    int64_t sliver_step, line_step, depth_step;
};

/* C = alpha A B + beta C. A has a line step of 1, and can be read up to a multiple of `rows`. */
struct block_product {
    struct lines A, B;
    void *C;
    int64_t rows, cols, depth, ld;
    double alpha, beta;
    /* Only the elements of C whose row less column lies between these are touched. */
    int64_t least_offset, most_offset;
    bool is_complex; /* then C has two rows for each of its own, and its columns count double */
};

/*
 * A complex product is a real one of twice the depth (Van Zee's 1m method). For each column of A it
 * has that column and i times it; for each row of B, the real parts and the imaginary ones.
 */
struct complex_lines {
    const void *data;
    int64_t line_step, depth_step; /* in reals; B has a line step of 2 */
    bool is_left, conjugates;
};

/* X = alpha X U^-1, or alpha X U, where X is packed and U is upper triangular. */
struct block_triangle {
    struct lines X;
    const void *U;
    int64_t row_step, col_step; /* of U; with negative steps here and in X, it is lower */
    int64_t rows, order;
    double alpha;
    bool is_unit, solves;
};

struct micro_kernels {
    int64_t size, lanes;      /* bytes of an element, and elements of a vector */
    int64_t rows, cols;       /* of the patch of C in the registers; `rows` is a multiple of both */
    int64_t depth;            /* at which a patch's columns of B stay in the first cache */
    int64_t bytes_of_a_block; /* of A, which stays in the second */

    /* From a matrix in place, with zeros up to a multiple of `rows` lines, and back. */
    void (*pack)(const struct lines *from, int64_t count, int64_t depth, void *packed);
    void (*unpack)(const struct lines *to, int64_t count, int64_t depth, const void *packed);
    /* `count` and `depth` are those of the real operand. */
    void (*pack_complex)(const struct complex_lines *from, int64_t count, int64_t depth,
                         void *packed);
    void (*multiply)(const struct block_product *product);
    void (*apply_triangle)(const struct block_triangle *triangle);
};

/* Each exists only on its architecture. */
extern const struct micro_kernels micro_avx2_float, micro_avx2_double;
extern const struct micro_kernels micro_avx512_float, micro_avx512_double;
extern const struct micro_kernels micro_neon_float, micro_neon_double;

#endif
