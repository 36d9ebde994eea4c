#include "shims/calls.h"

#include "shims/beneath.h"
#include "shims/checks.h"
#include "support/program.h"

#include <math.h>

/* Fortran takes all by address, and then the length of each string. */
typedef const void *in;
typedef void *out;

static const double one = 1, zero = 0;

#define A o->arrays[ARRAY_A]
#define B o->arrays[ARRAY_B]
#define C o->arrays[ARRAY_C]
#define N &o->n

static void gemm(void *routine, struct operands *o)
{
    void (*call)(in, in, in, in, in, in, in, in, in, in, in, out, in, size_t, size_t) = routine;
    call("N", "N", N, N, N, &one, A, N, B, N, &one, C, N, 1, 1);
}

static void syrk(void *routine, struct operands *o)
{
    void (*call)(in, in, in, in, in, in, in, in, out, in, size_t, size_t) = routine;
    call("L", "N", N, N, &one, A, N, &zero, B, N, 1, 1);
}

static void trsm(void *routine, struct operands *o)
{
    void (*call)(in, in, in, in, in, in, in, in, in, out, in, size_t, size_t, size_t, size_t) =
        routine;
    call("L", "L", "N", "N", N, N, &one, A, N, B, N, 1, 1, 1, 1);
}

static void potrf_or_potri(void *routine, struct operands *o)
{
    void (*call)(in, in, out, in, out, size_t) = routine;
    call("L", N, A, N, &o->info, 1);
}

static void upper_potrf(void *routine, struct operands *o)
{
    void (*call)(in, in, out, in, out, size_t) = routine;
    call("U", N, A, N, &o->info, 1);
}

static void potrs_or_posv(void *routine, struct operands *o)
{
    void (*call)(in, in, in, out, in, out, in, out, size_t) = routine;
    call("L", N, &o->columns, A, N, B, N, &o->info, 1);
}

static void getrf(void *routine, struct operands *o)
{
    void (*call)(in, in, out, in, out, out) = routine;
    call(N, N, A, N, o->pivots, &o->info);
}

static void getrs(void *routine, struct operands *o)
{
    void (*call)(in, in, in, in, in, in, out, in, out, size_t) = routine;
    call("N", N, &o->columns, A, N, o->pivots, B, N, &o->info, 1);
}

static void getri(void *routine, struct operands *o)
{
    void (*call)(in, out, in, in, out, in, out) = routine;
    call(N, A, N, o->pivots, o->work, &o->work_size, &o->info);
}

static void gesv(void *routine, struct operands *o)
{
    void (*call)(in, in, out, in, out, out, in, out) = routine;
    call(N, &o->columns, A, N, o->pivots, B, N, &o->info);
}

static void geqrf(void *routine, struct operands *o)
{
    void (*call)(in, in, out, in, out, out, in, out) = routine;
    call(N, N, A, N, o->tau, o->work, &o->work_size, &o->info);
}

static void gels(void *routine, struct operands *o)
{
    void (*call)(in, in, in, in, out, in, out, in, out, in, out, size_t) = routine;
    call("N", N, N, &o->columns, A, N, B, N, o->work, &o->work_size, &o->info, 1);
}

static void sposv(void *routine, struct operands *o)
{
    void (*call)(in, in, in, out, in, in, in, out, in, out, out, out, out, size_t) = routine;
    call("L", N, &o->columns, A, N, B, N, C, N, o->work, o->single_work, &o->iterations, &o->info,
         1);
}

static void sgesv(void *routine, struct operands *o)
{
    void (*call)(in, in, out, in, out, in, in, out, in, out, out, out, out) = routine;
    call(N, &o->columns, A, N, o->pivots, B, N, C, N, o->work, o->single_work, &o->iterations,
         &o->info);
}

#define DOUBLES(work, ...)                                                                         \
    {                                                                                              \
        {__VA_ARGS__}, SLUICE_F64, work                                                            \
    }

const struct lapack_call lapack_calls[] = {
    {"dgemm", "", GEMM, gemm, check_gemm, 2, DOUBLES(NO_WORK, RANDOM, RANDOM, RANDOM)},
    {"dsyrk", "", SYRK, syrk, check_syrk, 1, DOUBLES(NO_WORK, RANDOM, RANDOM)},
    {"dtrsm", "", TRSM, trsm, check_trsm, 1, DOUBLES(NO_WORK, DOMINANT, RANDOM)},
    {"dpotrf", "", POTRF, potrf_or_potri, check_potrf, 1.0 / 3, DOUBLES(NO_WORK, DOMINANT)},
    {"dpotrf", " (upper)", POTRF, upper_potrf, check_upper_potrf, 1.0 / 3,
     DOUBLES(NO_WORK, DOMINANT)},
    {"spotrf", "", POTRF, potrf_or_potri, check_potrf, 1.0 / 3, {{DOMINANT}, SLUICE_F32, NO_WORK}},
    {"zpotrf", "", POTRF, potrf_or_potri, check_potrf, 4.0 / 3, {{DOMINANT}, SLUICE_C128, NO_WORK}},
    {"dpotrs", "", POTRS, potrs_or_posv, check_potrs, 2, DOUBLES(NO_WORK, DOMINANT, RANDOM)},
    {"dpotrs", " (1 column)", POTRS, potrs_or_posv, check_potrs, 0,
     DOUBLES(NO_WORK, DOMINANT, COLUMN)},
    {"dpotri", "", POTRI, potrf_or_potri, check_potri, 2.0 / 3, DOUBLES(NO_WORK, DOMINANT)},
    {"dposv", "", POSV, potrs_or_posv, check_solution, 1.0 / 3, DOUBLES(NO_WORK, DOMINANT, COLUMN)},
    {"dgetrf", "", GETRF, getrf, check_getrf, 2.0 / 3, DOUBLES(NO_WORK, RANDOM)},
    {"dgetrs", "", GETRS, getrs, check_getrs, 2, DOUBLES(NO_WORK, DOMINANT, RANDOM)},
    {"dgetrs", " (1 column)", GETRS, getrs, check_getrs, 0, DOUBLES(NO_WORK, DOMINANT, COLUMN)},
    {"dgetri", "", GETRI, getri, check_getri, 4.0 / 3, DOUBLES(QUERIED_WORK, DOMINANT)},
    {"dgesv", "", GESV, gesv, check_solution, 2.0 / 3, DOUBLES(NO_WORK, RANDOM, COLUMN)},
    {"dgeqrf", "", GEQRF, geqrf, check_geqrf, 4.0 / 3, DOUBLES(QUERIED_WORK, RANDOM)},
    {"dgels", "", GELS, gels, check_solution, 4.0 / 3, DOUBLES(QUERIED_WORK, RANDOM, COLUMN)},
    {"dsposv", "", MIXED_POSV, sposv, check_solution, 1.0 / 3,
     DOUBLES(MIXED_WORK, DOMINANT, COLUMN, COLUMN)},
    {"dsgesv", "", MIXED_GESV, sgesv, check_solution, 2.0 / 3,
     DOUBLES(MIXED_WORK, RANDOM, COLUMN, COLUMN)},
};
const int lapack_call_count = COUNT_OF(lapack_calls);

double flops_at(const struct lapack_call *call, int n)
{
    return call->flops > 0 ? call->flops * pow(n, 3) : 2 * pow(n, 2);
}

static int queried_size(const struct lapack_call *call, struct operands query)
{
    double size = 0;
    query.work = &size;
    query.work_size = -1;
    call->call(real_routine(call->name), &query);
    return (int)size;
}

struct operands call_prepare(const struct lapack_call *call, int n)
{
    struct operands operands = operands_create(&call->inputs, n);
    operands.work_size = call->inputs.work == QUERIED_WORK ? queried_size(call, operands) : n;
    operands.work = allocate(operands.work_size, sizeof *operands.work);
    if (call->inputs.work == MIXED_WORK)
        operands.single_work = allocate((int64_t)n * (n + 1), sizeof *operands.single_work);
    return operands;
}

void call_check(const struct lapack_call *call, const struct operands *operands, const char *who)
{
    if (operands->info)
        die("%s returned info %d at n = %d", who, operands->info, operands->n);
    call->check(operands, who);
}
