#include "shims/checks.h"

#include "support/probe.h"
#include "support/program.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>

enum { VECTOR_SEED = 99 };

static double *random_vector(const struct operands *o)
{
    double *v = allocate(o->n, sizeof *v);
    for (int i = 0; i < o->n; i++)
        v[i] = 1 + random_element(VECTOR_SEED, i, 0); /* no column has a small weight */
    return v;
}

static double *image(const struct operands *o, enum when when, int array, enum view view)
{
    double *v = random_vector(o);
    operands_multiply(o, when, array, view, v);
    return v;
}

static double largest(const struct operands *o, const double v[])
{
    double most = 0;
    for (int i = 0; i < o->n; i++)
        most = fmax(most, fabs(v[i]));
    return most;
}

/* `inner` is the size of what cancels on the way to `found`. It frees both vectors. */
static void compare(const struct operands *o, double *found, double *given, double inner,
                    const char *who)
{
    const double tolerance = o->inputs->type == SLUICE_F32 ? 1e-4 : 1e-9;
    const double allowed = tolerance * (largest(o, given) + inner);
    for (int i = 0; i < o->n; i++)
        if (!(fabs(found[i] - given[i]) <= allowed) || !isfinite(allowed))
            die("%s is wrong at n = %d: row %d of its equation has %.15g and %.15g", who, o->n, i,
                found[i], given[i]);
    free(found);
    free(given);
}

/* v = L L^T v */
static double *times_cholesky(const struct operands *o, enum when when, double v[])
{
    operands_multiply(o, when, ARRAY_A, LOWER_TRANSPOSED, v);
    operands_multiply(o, when, ARRAY_A, LOWER_PART, v);
    return v;
}

/* v = P^T L U v, with the factors that were given. */
static double *times_lu(const struct operands *o, double v[])
{
    operands_multiply(o, BEFORE, ARRAY_A, UPPER_PART, v);
    operands_multiply(o, BEFORE, ARRAY_A, UNIT_LOWER, v);
    for (int i = o->n - 1; i >= 0; i--) {
        const int other = input_pivot(o, i) - 1;
        const double kept = v[i];
        v[i] = v[other];
        v[other] = kept;
    }
    return v;
}

void check_gemm(const struct operands *o, const char *who)
{
    probe_gemm(o->n, ARRAY_A, ARRAY_B, ARRAY_C, o->arrays[ARRAY_C], who);
}

void check_syrk(const struct operands *o, const char *who)
{
    double *given = image(o, BEFORE, ARRAY_A, TRANSPOSED);
    operands_multiply(o, BEFORE, ARRAY_A, FULL, given);
    compare(o, image(o, AFTER, ARRAY_B, SYMMETRIC), given, 0, who);
}

void check_trsm(const struct operands *o, const char *who)
{
    double *found = image(o, AFTER, ARRAY_B, FULL);
    operands_multiply(o, BEFORE, ARRAY_A, LOWER_PART, found);
    compare(o, found, image(o, BEFORE, ARRAY_B, FULL), 0, who);
}

void check_potrf(const struct operands *o, const char *who)
{
    compare(o, times_cholesky(o, AFTER, random_vector(o)), image(o, BEFORE, ARRAY_A, FULL), 0, who);
}

void check_upper_potrf(const struct operands *o, const char *who)
{
    double *found = image(o, AFTER, ARRAY_A, UPPER_PART);
    operands_multiply(o, AFTER, ARRAY_A, UPPER_TRANSPOSED, found);
    compare(o, found, image(o, BEFORE, ARRAY_A, FULL), 0, who);
}

void check_potrs(const struct operands *o, const char *who)
{
    compare(o, times_cholesky(o, BEFORE, image(o, AFTER, ARRAY_B, FULL)),
            image(o, BEFORE, ARRAY_B, FULL), 0, who);
}

void check_potri(const struct operands *o, const char *who)
{
    compare(o, times_cholesky(o, BEFORE, image(o, AFTER, ARRAY_A, SYMMETRIC)), random_vector(o), 0,
            who);
}

void check_getrf(const struct operands *o, const char *who)
{
    int64_t *pivots = allocate(o->n, sizeof *pivots);
    for (int i = 0; i < o->n; i++)
        pivots[i] = o->pivots[i];
    probe_lu(o->n, ARRAY_A, o->arrays[ARRAY_A], pivots, who);
    free(pivots);
}

void check_getrs(const struct operands *o, const char *who)
{
    compare(o, times_lu(o, image(o, AFTER, ARRAY_B, FULL)), image(o, BEFORE, ARRAY_B, FULL), 0,
            who);
}

void check_getri(const struct operands *o, const char *who)
{
    compare(o, times_lu(o, image(o, AFTER, ARRAY_A, FULL)), random_vector(o), 0, who);
}

void check_geqrf(const struct operands *o, const char *who)
{
    probe_qr(o->n, ARRAY_A, o->arrays[ARRAY_A], who);
}

void check_solution(const struct operands *o, const char *who)
{
    double *found = image(o, AFTER, o->arrays[ARRAY_C] ? ARRAY_C : ARRAY_B, FULL);
    const double solution = largest(o, found);
    operands_multiply(o, BEFORE, ARRAY_A, FULL, found);
    compare(o, found, image(o, BEFORE, ARRAY_B, FULL), solution, who);
}
