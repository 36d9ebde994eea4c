/*
 * The C names of the level 3 routines. OpenBLAS's and MKL's do not go through Fortran's, and NumPy
 * calls them. They share the lines of Fortran's names in the report.
 */
#include "intercept.h"

/* A whole register, so that a library with 64-bit integers gets all that its caller gave. */
typedef intptr_t word;

/* The first values of CBLAS's enumerations. */
enum { ROW_MAJOR = 101, NO_TRANS = 111, UPPER = 121, NON_UNIT = 131, LEFT = 141 };
enum { COLUMN_MAJOR = ROW_MAJOR + 1 };

/* Those that the routine lacks are 0. */
struct arguments {
    word layout, side, uplo, trans, trans_b, diag, m, n, k, lda, ldb, ldc;
    const void *alpha, *beta;
    void *a, *b, *c;
};

struct translation {
    struct call call; /* first, so that forwarding finds the rest */
    const struct arguments *given;
    int m, n, k, lda, ldb, ldc;
};

/* Any other value becomes a letter that makes the call invalid. */
static const char *letter_of(word value, int first, const char *letters)
{
    for (int i = 0; letters[i]; i++)
        if ((int)value == first + i)
            return &letters[i];
    return "?";
}

/* A row-major array holds the transpose: C^T = B^T A^T. */
static void translate_gemm(const struct arguments *given, bool by_rows, struct translation *out)
{
    struct call *call = &out->call;
    call->trans = letter_of(by_rows ? given->trans_b : given->trans, NO_TRANS, "NTC");
    call->trans_b = letter_of(by_rows ? given->trans : given->trans_b, NO_TRANS, "NTC");
    call->a = by_rows ? given->b : given->a;
    call->b = by_rows ? given->a : given->b;
    out->lda = (int)(by_rows ? given->ldb : given->lda);
    out->ldb = (int)(by_rows ? given->lda : given->ldb);
    call->shape = (struct shape){out->m, out->n, out->k};
}

static void translate_trsm(const struct arguments *given, bool by_rows, struct translation *out)
{
    struct call *call = &out->call;
    call->side = letter_of(given->side, LEFT, by_rows ? "RL" : "LR");
    call->trans = letter_of(given->trans, NO_TRANS, "NTC");
    call->diag = letter_of(given->diag, NON_UNIT, "NU");
    call->ldc = call->k = NULL;
    call->shape = (struct shape){out->m, out->n, *call->side == 'L' ? out->m : out->n};
}

static void translate_update(const struct arguments *given, bool by_rows, struct translation *out)
{
    struct call *call = &out->call;
    const char *flipped = is_complex(call->type) ? "TN" : "TNN";
    if (call->family == HERK)
        flipped = "C?N";
    call->trans = letter_of(given->trans, NO_TRANS, by_rows ? flipped : "NTC");
    call->ldb = call->m = NULL;
    out->n = (int)given->n;
    call->shape = (struct shape){out->n, out->n, out->k};
}

static void offer(struct routine *routine, const struct binding *binding, enum family family,
                  sluice_type type, const struct arguments *given)
{
    const bool by_rows = (int)given->layout == ROW_MAJOR;
    struct translation it = {.given = given,
                             .m = (int)(by_rows ? given->n : given->m),
                             .n = (int)(by_rows ? given->m : given->n),
                             .k = (int)given->k,
                             .lda = (int)given->lda,
                             .ldb = (int)given->ldb,
                             .ldc = (int)given->ldc};
    it.call = (struct call){family,
                            type,
                            .m = &it.m,
                            .n = &it.n,
                            .k = &it.k,
                            .lda = &it.lda,
                            .ldb = &it.ldb,
                            .ldc = &it.ldc,
                            .a = given->a,
                            .b = given->b,
                            .c = given->c,
                            .alpha = given->alpha,
                            .beta = given->beta};
    if (family != GEMM)
        it.call.uplo = letter_of(given->uplo, UPPER, by_rows ? "LU" : "UL");
    if (family == GEMM)
        translate_gemm(given, by_rows, &it);
    else if (family == TRSM)
        translate_trsm(given, by_rows, &it);
    else
        translate_update(given, by_rows, &it);
    if (!by_rows && (int)given->layout != COLUMN_MAJOR)
        it.call.trans = "?";
    intercept(routine, binding, &it.call);
}

/* S marks the scalars, which go by value if they are real. */
#define GEMM_ARGUMENTS(X, S)                                                                       \
    X(layout), X(trans), X(trans_b), X(m), X(n), X(k), S(alpha), X(a), X(lda), X(b), X(ldb),       \
        S(beta), X(c), X(ldc)
#define SYRK_ARGUMENTS(X, S)                                                                       \
    X(layout), X(uplo), X(trans), X(n), X(k), S(alpha), X(a), X(lda), S(beta), X(c), X(ldc)
#define HERK_ARGUMENTS SYRK_ARGUMENTS
#define TRSM_ARGUMENTS(X, S)                                                                       \
    X(layout), X(side), X(uplo), X(trans), X(diag), X(m), X(n), S(alpha), X(a), X(lda), X(b), X(ldb)

#define GEMM_SHAPE (int)m, (int)n, (int)k
#define SYRK_SHAPE (int)n, (int)n, (int)k
#define HERK_SHAPE SYRK_SHAPE
#define TRSM_SHAPE (int)m, (int)n, (int)((int)side == LEFT ? m : n)

/* NOLINTBEGIN(bugprone-macro-parentheses): these are names, and not expressions */
#define ANY_PARAMETER(name) __typeof__((struct arguments){0}.name) name
#define ANY_FIELD(name) .name = name
#define ANY_GIVEN(name) given->name
#define FLOAT_PARAMETER(name) float name
#define FLOAT_FIELD(name) .name = (&(float){name})
#define FLOAT_GIVEN(name) *(const float *)given->name
#define DOUBLE_PARAMETER(name) double name
#define DOUBLE_FIELD(name) .name = (&(double){name})
#define DOUBLE_GIVEN(name) *(const double *)given->name
#define AS_VALUE(name) name

#define ENTRY(id, FAMILY, TYPE, SCALAR)                                                            \
    typedef void id##_fn(FAMILY##_ARGUMENTS(ANY_PARAMETER, SCALAR##_PARAMETER));                   \
    static void forward_##id(void *real, const struct call *call)                                  \
    {                                                                                              \
        const struct arguments *given = ((const struct translation *)call)->given;                 \
        ((id##_fn *)real)(FAMILY##_ARGUMENTS(ANY_GIVEN, SCALAR##_GIVEN));                          \
    }                                                                                              \
    extern struct shim_tally id##_tally;                                                           \
    SLUICE_API id##_fn cblas_##id;                                                                 \
    void cblas_##id(FAMILY##_ARGUMENTS(ANY_PARAMETER, SCALAR##_PARAMETER))                         \
    {                                                                                              \
        static struct routine routine = {.forward = forward_##id, .tally = &id##_tally};           \
        const struct binding *binding =                                                            \
            binding_for(&routine.bindings, "cblas_" #id, __builtin_return_address(0));             \
        if (volume_of((struct shape){FAMILY##_SHAPE}) < volume_of_interest)                        \
            ((id##_fn *)binding->real)(FAMILY##_ARGUMENTS(AS_VALUE, AS_VALUE));                    \
        else                                                                                       \
            offer(&routine, binding, FAMILY, TYPE,                                                 \
                  &(struct arguments){FAMILY##_ARGUMENTS(ANY_FIELD, SCALAR##_FIELD)});             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define ENTRIES(name, FAMILY)                                                                      \
    ENTRY(s##name, FAMILY, SLUICE_F32, FLOAT)                                                      \
    ENTRY(d##name, FAMILY, SLUICE_F64, DOUBLE)                                                     \
    ENTRY(c##name, FAMILY, SLUICE_C64, ANY)                                                        \
    ENTRY(z##name, FAMILY, SLUICE_C128, ANY)

ENTRIES(gemm, GEMM)
ENTRIES(syrk, SYRK)
ENTRY(cherk, HERK, SLUICE_C64, FLOAT)
ENTRY(zherk, HERK, SLUICE_C128, DOUBLE)
ENTRIES(trsm, TRSM)
