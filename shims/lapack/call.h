/* One call of BLAS or LAPACK, as the front hands it to the engine. */
#ifndef SLUICE_SHIM_CALL_H
#define SLUICE_SHIM_CALL_H

#include <sluice/data.h>
#include <stdbool.h>

enum family {
    GEMM,
    SYRK,
    HERK,
    TRSM,
    POTRF,
    POTRS,
    POTRI,
    POSV,
    GETRF,
    GETRS,
    GETRI,
    GESV,
    GEQRF,
    GELS,
    MIXED_POSV,
    MIXED_GESV,
    FAMILIES
};

/* The lengths of a routine's three loops. The cube root of their product is the call's size. */
struct shape {
    int m, n, k;
};

/* The arguments have LAPACK's names. Those that the routine lacks are NULL. */
struct call {
    enum family family;
    sluice_type type;
    struct shape shape;
    const char *side, *uplo, *trans, *trans_b, *diag;
    const int *m, *n, *k, *nrhs, *lda, *ldb, *ldc, *ldx, *lwork;
    const void *alpha, *beta;
    void *a, *b, *c, *x, *tau, *work, *swork;
    int *ipiv, *iter, *info;
};

/* No call is faster in Sluice below this size, so the front does not ask. */
enum { LEAST_SIZE = 256 };

struct offer {
    const struct call *call; /* valid, and no workspace query */
    const void *real;        /* the routine that would do it otherwise */
    int64_t min_size;        /* as from sluice_shim_min_size(); the call has that size */
};

/* The engine's one export. Returns whether it did the call; if not, the real routine can. */
typedef bool engine_entry(const struct offer *offer);
SLUICE_API engine_entry sluice_shim_lapack_take;

static inline int larger(int a, int b)
{
    return a > b ? a : b;
}

static inline int smaller(int a, int b)
{
    return a < b ? a : b;
}

static inline double volume_of(struct shape shape)
{
    return (double)shape.m * shape.n * shape.k;
}

/* An option's first letter, in upper case whatever the locale. */
static inline int letter(const char *option)
{
    return *option >= 'a' && *option <= 'z' ? *option - 'a' + 'A' : *option;
}

static inline bool is_complex(sluice_type type)
{
    return type == SLUICE_C64 || type == SLUICE_C128;
}

static inline bool is_single(sluice_type type)
{
    return type == SLUICE_F32 || type == SLUICE_C64;
}

/* The operations that LAPACK's algorithm takes. */
double call_flops(const struct call *call);

#endif
