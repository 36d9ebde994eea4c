/* The exported routines. Each family lists its arguments, in order, and gives its shape. */
#include "intercept.h"

#define GEMM_ARGUMENTS(X)                                                                          \
    X(trans), X(trans_b), X(m), X(n), X(k), X(alpha), X(a), X(lda), X(b), X(ldb), X(beta), X(c),   \
        X(ldc)
#define SYRK_ARGUMENTS(X)                                                                          \
    X(uplo), X(trans), X(n), X(k), X(alpha), X(a), X(lda), X(beta), X(c), X(ldc)
#define HERK_ARGUMENTS SYRK_ARGUMENTS
#define TRSM_ARGUMENTS(X)                                                                          \
    X(side), X(uplo), X(trans), X(diag), X(m), X(n), X(alpha), X(a), X(lda), X(b), X(ldb)
#define POTRF_ARGUMENTS(X) X(uplo), X(n), X(a), X(lda), X(info)
#define POTRI_ARGUMENTS POTRF_ARGUMENTS
#define POTRS_ARGUMENTS(X) X(uplo), X(n), X(nrhs), X(a), X(lda), X(b), X(ldb), X(info)
#define POSV_ARGUMENTS POTRS_ARGUMENTS
#define GETRF_ARGUMENTS(X) X(m), X(n), X(a), X(lda), X(ipiv), X(info)
#define GETRI_ARGUMENTS(X) X(n), X(a), X(lda), X(ipiv), X(work), X(lwork), X(info)
#define GESV_ARGUMENTS(X) X(n), X(nrhs), X(a), X(lda), X(ipiv), X(b), X(ldb), X(info)
#define GETRS_ARGUMENTS(X) X(trans), GESV_ARGUMENTS(X)
#define GEQRF_ARGUMENTS(X) X(m), X(n), X(a), X(lda), X(tau), X(work), X(lwork), X(info)
#define GELS_ARGUMENTS(X)                                                                          \
    X(trans), X(m), X(n), X(nrhs), X(a), X(lda), X(b), X(ldb), X(work), X(lwork), X(info)
#define MIXED_ARGUMENTS(X) X(b), X(ldb), X(x), X(ldx), X(work), X(swork), X(iter), X(info)
#define MIXED_POSV_ARGUMENTS(X) X(uplo), X(n), X(nrhs), X(a), X(lda), MIXED_ARGUMENTS(X)
#define MIXED_GESV_ARGUMENTS(X) X(n), X(nrhs), X(a), X(lda), X(ipiv), MIXED_ARGUMENTS(X)

#define GEMM_SHAPE *m, *n, *k
#define SYRK_SHAPE *n, *n, *k
#define HERK_SHAPE SYRK_SHAPE
#define TRSM_SHAPE *m, *n, letter(side) == 'L' ? *m : *n
#define POTRF_SHAPE *n, *n, *n
#define POTRI_SHAPE POTRF_SHAPE
#define POTRS_SHAPE *n, *n, *nrhs
#define POSV_SHAPE *n, *n, larger(*n, *nrhs)
#define GETRF_SHAPE *m, *n, smaller(*m, *n)
#define GETRI_SHAPE POTRF_SHAPE
#define GESV_SHAPE POSV_SHAPE
#define GETRS_SHAPE POTRS_SHAPE
#define GEQRF_SHAPE GETRF_SHAPE
#define GELS_SHAPE *m, *n, larger(smaller(*m, *n), *nrhs)
#define MIXED_POSV_SHAPE POSV_SHAPE
#define MIXED_GESV_SHAPE POSV_SHAPE

/* NOLINTBEGIN(bugprone-macro-parentheses): these are names, and not expressions */
#define AS_PARAMETER(name) __typeof__((struct call){0}.name) name
#define AS_VALUE(name) name
#define AS_FIELD(name) .name = name
#define FROM_CALL(name) call->name

/*
 * Fortran expects a length after the arguments for each option, of which there are at most four.
 * C callers leave them out, so ours are never read, and a routine ignores those that it lacks.
 */
#define CALL_REAL(real, FAMILY, EACH)                                                              \
    ((void (*)(FAMILY##_ARGUMENTS(AS_PARAMETER), size_t, size_t, size_t, size_t))(real))(          \
        FAMILY##_ARGUMENTS(EACH), 1, 1, 1, 1)

#define ENTRY(id, FAMILY, TYPE, IS_QUERY)                                                          \
    static void forward_##id(void *real, const struct call *call)                                  \
    {                                                                                              \
        CALL_REAL(real, FAMILY, FROM_CALL);                                                        \
    }                                                                                              \
    struct shim_tally id##_tally = {.name = #id};                                                  \
    SLUICE_API void id##_(FAMILY##_ARGUMENTS(AS_PARAMETER));                                       \
    void id##_(FAMILY##_ARGUMENTS(AS_PARAMETER))                                                   \
    {                                                                                              \
        static struct routine routine = {.forward = forward_##id, .tally = &id##_tally};           \
        const struct binding *binding =                                                            \
            binding_for(&routine.bindings, #id "_", __builtin_return_address(0));                  \
        const struct shape shape = {FAMILY##_SHAPE};                                               \
        if (volume_of(shape) < volume_of_interest && !(IS_QUERY))                                  \
            CALL_REAL(binding->real, FAMILY, AS_VALUE);                                            \
        else                                                                                       \
            intercept(&routine, binding,                                                           \
                      &(struct call){.family = FAMILY,                                             \
                                     .type = TYPE,                                                 \
                                     .shape = shape,                                               \
                                     FAMILY##_ARGUMENTS(AS_FIELD)});                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define ENTRIES(name, FAMILY, IS_QUERY)                                                            \
    ENTRY(s##name, FAMILY, SLUICE_F32, IS_QUERY)                                                   \
    ENTRY(d##name, FAMILY, SLUICE_F64, IS_QUERY)                                                   \
    ENTRY(c##name, FAMILY, SLUICE_C64, IS_QUERY)                                                   \
    ENTRY(z##name, FAMILY, SLUICE_C128, IS_QUERY)

ENTRIES(gemm, GEMM, false)
ENTRIES(syrk, SYRK, false)
ENTRY(cherk, HERK, SLUICE_C64, false)
ENTRY(zherk, HERK, SLUICE_C128, false)
ENTRIES(trsm, TRSM, false)
ENTRIES(potrf, POTRF, false)
ENTRIES(potrs, POTRS, false)
ENTRIES(potri, POTRI, false)
ENTRIES(posv, POSV, false)
ENTRIES(getrf, GETRF, false)
ENTRIES(getrs, GETRS, false)
ENTRIES(getri, GETRI, *lwork == -1)
ENTRIES(gesv, GESV, false)
ENTRIES(geqrf, GEQRF, *lwork == -1)
ENTRIES(gels, GELS, *lwork == -1)
ENTRY(dsposv, MIXED_POSV, SLUICE_F64, false)
ENTRY(dsgesv, MIXED_GESV, SLUICE_F64, false)
