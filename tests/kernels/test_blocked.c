/* Our own level 3 kernels against the BLAS, for every vector unit, in random shapes. */
#include "base/number.h"
#include "base/random.h"
#include "kernels/cpu/blas.h"
#include "kernels/cpu/blocked.h"
#include "kernels/cpu/element.h"
#include "machine/vector_unit.h"
#include "support/test.h"

#include <math.h>
#include <sys/mman.h>

enum { TRIALS = 200, MOST_SIDE = 70, ROOM = 1 << 20 };

extern const struct micro_kernels micro_like_avx512_float, micro_like_avx512_double;
extern const struct micro_kernels micro_like_neon_float, micro_like_neon_double;

struct trial {
    struct micro_kernels micro;
    sluice_type type;
    uint64_t seed;
    int number;
};

/* Each tile ends at a page that cannot be read. */
static char *end_of_room(int index)
{
    static char *ends[4];
    if (!ends[index]) {
        char *room =
            mmap(NULL, 2 * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_true(room != MAP_FAILED && mprotect(room + ROOM, ROOM, PROT_NONE) == 0);
        ends[index] = room + ROOM;
    }
    return ends[index];
}

static int64_t span_of(const sluice_tile *tile)
{
    return (tile->cols - 1) * tile->ld + tile->rows;
}

/* NaN in the padding, and in all of it unless it `is_read`. */
static sluice_tile random_tile(struct trial *t, int room, int64_t rows, int64_t cols, bool is_read)
{
    sluice_tile tile = {
        .rows = rows, .cols = cols, .ld = rows + random_below(&t->seed, 4), .type = t->type};
    tile.data = end_of_room(room) - span_of(&tile) * (int64_t)sluice_type_size(t->type);
    for (int64_t at = 0; at < span_of(&tile); at++) {
        const double real = random_unit(&t->seed) - 0.5, imaginary = random_unit(&t->seed) - 0.5;
        element_put(&tile, at, 0, is_read && at % tile.ld < rows ? real + I * imaginary : NAN);
    }
    return tile;
}

static sluice_tile twin_of(const struct trial *t, const sluice_tile *tile)
{
    sluice_tile twin = *tile;
    const int64_t bytes = span_of(tile) * (int64_t)sluice_type_size(t->type);
    twin.data = memcpy(end_of_room(3) - bytes, tile->data, (size_t)bytes);
    return twin;
}

static void assert_twins(const struct trial *t, const sluice_tile *ours, const sluice_tile *theirs,
                         bool may_hold_nan)
{
    const double tolerance = type_is_single(t->type) ? 2e-5 : 4e-14;
    for (int64_t at = 0; at < span_of(ours); at++) {
        const double complex got = element_at(ours, at, 0), wanted = element_at(theirs, at, 0);
        const bool is_untouched = may_hold_nan || at % ours->ld >= ours->rows;
        require(cabs(got - wanted) <= tolerance ||
                    (is_untouched && isnan(creal(got)) && isnan(creal(wanted))),
                "trial %d of type %d with %d lanes: element %d is off by %g", t->number, t->type,
                (int)t->micro.lanes, (int)at, cabs(got - wanted));
    }
}

static char either(struct trial *t, const char *letters)
{
    return letters[random_below(&t->seed, 2)];
}

static int side(struct trial *t)
{
    return 1 + random_below(&t->seed, MOST_SIDE);
}

static void try_product(struct trial *t)
{
    const char uplo = (char)(t->number % 2 ? either(t, "LU") : 0);
    struct tile_op op = {.trans_a = either(t, "NT"), .alpha = t->number % 3 ? -1 : 0.75};
    op.trans_b = (char)(uplo ? 'N' + 'T' - op.trans_a : either(t, "NT"));
    if (!uplo && op.trans_a == 'T')
        op.trans_a = either(t, "TC");
    if (!uplo && op.trans_b == 'T')
        op.trans_b = either(t, "TC");
    op.beta = random_below(&t->seed, 3) / 2.0;
    const int m = side(t), n = uplo ? m : side(t), k = side(t);
    const bool a_is_plain = op.trans_a == 'N', b_is_plain = op.trans_b == 'N';
    const sluice_tile A = random_tile(t, 0, a_is_plain ? m : k, a_is_plain ? k : m, true);
    const sluice_tile B =
        uplo ? A : random_tile(t, 1, b_is_plain ? k : n, b_is_plain ? n : k, true);
    const sluice_tile C = random_tile(t, 2, m, n, op.beta != 0);
    const sluice_tile wanted = twin_of(t, &C);

    const union scalar alpha = scalar_for(t->type, op.alpha), beta = scalar_for(t->type, op.beta);
    const int lda = (int)A.ld, ldb = (int)B.ld, ldc = (int)C.ld;
    if (uplo)
        blas_for(t->type)->syrk(&uplo, &op.trans_a, &m, &k, &alpha, A.data, &lda, &beta,
                                wanted.data, &ldc, 1, 1);
    else
        blas_for(t->type)->gemm(&op.trans_a, &op.trans_b, &m, &n, &k, &alpha, A.data, &lda, B.data,
                                &ldb, &beta, wanted.data, &ldc, 1, 1);
    assert_ok(blocked_gemm(&t->micro, NULL, &op, uplo, (sluice_tile[]){A, B, C}));
    assert_twins(t, &C, &wanted, uplo && op.beta == 0);
}

/* Well conditioned, with NaN wherever it must not be read. */
static sluice_tile random_triangle(struct trial *t, const struct tile_op *op, int order)
{
    const sluice_tile T = random_tile(t, 0, order, order, true);
    for (int j = 0; j < order; j++) {
        for (int i = 0; i < order; i++) {
            const bool is_read = i == j ? op->diag == 'N' : (i > j) == (op->uplo == 'L');
            element_put(&T, i, j, is_read ? element_at(&T, i, j) / 4 + 1.5 * (i == j) : NAN);
        }
    }
    return T;
}

static void try_triangle(struct trial *t)
{
    struct tile_op op = {.side = either(t, "LR"), .alpha = t->number % 3 ? 1 : -0.75};
    op.uplo = either(t, "LU");
    op.trans_a = either(t, "NT");
    op.diag = either(t, "NU");
    const bool solves = t->number % 2;
    const int m = side(t), n = side(t);
    const sluice_tile T = random_triangle(t, &op, op.side == 'L' ? m : n);
    const sluice_tile B = random_tile(t, 1, m, n, true);
    const sluice_tile wanted = twin_of(t, &B);

    const struct blas *blas = blas_for(t->type);
    const union scalar alpha = scalar_for(t->type, op.alpha);
    const int ldt = (int)T.ld, ldb = (int)B.ld;
    (solves ? blas->trsm : blas->trmm)(&op.side, &op.uplo, &op.trans_a, &op.diag, &m, &n, &alpha,
                                       T.data, &ldt, wanted.data, &ldb, 1, 1, 1, 1);
    assert_ok(blocked_triangle(&t->micro, NULL, &op, solves, (sluice_tile[]){T, B}));
    assert_twins(t, &B, &wanted, false);
}

/* With small caches, so that small matrices have several blocks. */
static void try_kernels(const struct micro_kernels *micro)
{
    struct trial t = {*micro, .seed = 9};
    t.micro.depth = 32;
    t.micro.bytes_of_a_block = 8 * KIB;
    for (t.number = 0; t.number < TRIALS; t.number++) {
        t.type = micro->size == 4 ? SLUICE_F32 : SLUICE_F64;
        try_product(&t);
        try_triangle(&t);
        t.type = micro->size == 4 ? SLUICE_C64 : SLUICE_C128;
        try_product(&t);
    }
}

static void the_units_of_this_cpu_agree_with_the_blas(void **state)
{
    (void)state;
    for (enum vector_unit unit = BY_BLAS + 1; unit < VECTOR_UNITS; unit++) {
        if (vector_unit_exists(unit)) {
            try_kernels(micro_kernels_of(unit, SLUICE_F32));
            try_kernels(micro_kernels_of(unit, SLUICE_F64));
        }
    }
}

static void the_shapes_of_other_units_agree_with_the_blas(void **state)
{
    (void)state;
    try_kernels(&micro_like_avx512_float);
    try_kernels(&micro_like_avx512_double);
    try_kernels(&micro_like_neon_float);
    try_kernels(&micro_like_neon_double);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_units_of_this_cpu_agree_with_the_blas),
        cmocka_unit_test(the_shapes_of_other_units_agree_with_the_blas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
