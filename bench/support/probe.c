#include "support/probe.h"

#include "support/program.h"
#include "support/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { PROBE_SEED = 99 };

/* Of the largest element. Rounding stays far below it, and single precision far above. */
static const double tolerance = 1e-9;

/* All but x start as zeros. */
struct vectors {
    double *x, *given_inner, *found_inner, *given, *found;
};

static struct vectors vectors_create(int64_t n)
{
    double *x = allocate(5 * n, sizeof *x);
    for (int64_t i = 0; i < n; i++)
        x[i] = 1 + random_element(PROBE_SEED, i, 0); /* no column has a small weight */
    return (struct vectors){x, x + n, x + 2 * n, x + 3 * n, x + 4 * n};
}

static void compare_and_destroy(int64_t n, struct vectors v, const char *equation, const char *who)
{
    double largest = 0;
    for (int64_t i = 0; i < n; i++)
        largest = fmax(largest, fabs(v.given[i]));
    for (int64_t i = 0; i < n; i++)
        if (!(fabs(v.found[i] - v.given[i]) <= tolerance * largest))
            die("%s is wrong: in row %" PRId64 " of %s, the sides are %.15g and %.15g", who, i,
                equation, v.given[i], v.found[i]);
    free(v.x);
}

/* y += A x */
static void add_random_times(int64_t n, int A, const double x[], double y[])
{
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            y[i] += random_element(A, i, j) * x[j];
}

/* y += U x, with the upper triangle of the array */
static void add_upper_times(int64_t n, const double *array, const double x[], double y[])
{
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i <= j; i++)
            y[i] += array[i + j * n] * x[j];
}

static void exchange_rows(int64_t n, const int64_t pivots[], double y[], const char *who)
{
    for (int64_t i = 0; i < n; i++) {
        if (pivots[i] <= i || pivots[i] > n)
            die("%s is wrong: pivot %" PRId64 " is %" PRId64, who, i + 1, pivots[i]);
        const double kept = y[i];
        y[i] = y[pivots[i] - 1];
        y[pivots[i] - 1] = kept;
    }
}

void probe_lu(int64_t n, int A, const double *factors, const int64_t pivots[], const char *who)
{
    const struct vectors v = vectors_create(n);
    add_random_times(n, A, v.x, v.given);
    exchange_rows(n, pivots, v.given, who);
    add_upper_times(n, factors, v.x, v.found_inner);
    for (int64_t j = 0; j < n; j++) {
        v.found[j] += v.found_inner[j];
        for (int64_t i = j + 1; i < n; i++) {
            const double multiplier = factors[i + j * n];
            if (!(fabs(multiplier) <= 1 + tolerance))
                die("%s is wrong: L(%" PRId64 ", %" PRId64 ") is %g, so its pivot was not the "
                    "largest",
                    who, i, j, multiplier);
            v.found[i] += multiplier * v.found_inner[j];
        }
    }
    compare_and_destroy(n, v, "P A x = L U x", who);
}

void probe_qr(int64_t n, int A, const double *factors, const char *who)
{
    const struct vectors v = vectors_create(n);
    add_random_times(n, A, v.x, v.given_inner);
    add_upper_times(n, factors, v.x, v.found_inner);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++)
            v.given[j] += random_element(A, i, j) * v.given_inner[i];
        for (int64_t i = 0; i <= j; i++)
            v.found[j] += factors[i + j * n] * v.found_inner[i];
    }
    compare_and_destroy(n, v, "A^T A x = R^T R x", who);
}

void probe_gemm(int64_t n, int A, int B, int C, const double *result, const char *who)
{
    const struct vectors v = vectors_create(n);
    add_random_times(n, B, v.x, v.given_inner);
    add_random_times(n, A, v.given_inner, v.given);
    add_random_times(n, C, v.x, v.given);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            v.found[i] += result[i + j * n] * v.x[j];
    compare_and_destroy(n, v, "A B x + C x = result x", who);
}
