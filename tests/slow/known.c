#include "known.h"

#include "base/random.h"
#include "support/test.h"

#include <inttypes.h>
#include <math.h>

static float nonzero_up_to(uint64_t *seed, int most)
{
    const int size = 1 + random_below(seed, most);
    return (float)(random_below(seed, 2) ? size : -size);
}

struct known known_create(int64_t n)
{
    float *values = calloc(4 * (size_t)n, sizeof *values);
    require(values, "no memory");
    const struct known known = {n, values, values + n, values + 2 * n, values + 3 * n};

    const int64_t least_d = n / 12 + 1;
    uint64_t seed = 1;
    double u_dot_x = 0;
    for (int64_t i = 0; i < n; i++) {
        known.d[i] = (float)(least_d * (1 + random_below(&seed, 7)));
        known.u[i] = nonzero_up_to(&seed, 4);
        known.x[i] = nonzero_up_to(&seed, 8);
        u_dot_x += known.u[i] * known.x[i];
    }
    for (int64_t i = 0; i < n; i++)
        known.b[i] = (float)(known.d[i] * known.x[i] + known.u[i] * u_dot_x);
    return known;
}

void known_destroy(struct known *known)
{
    free(known->d);
}

void known_column(const struct known *known, int64_t j, float column[])
{
    for (int64_t i = 0; i < known->n; i++)
        column[i] = known->u[i] * known->u[j];
    column[j] += known->d[j];
}

/* After j steps, what is left of A is D + u u^T / s, with s = 1 + the sum of u^2 / d before j. */
void known_check_factor(const struct known *known, const float factor[])
{
    const float *u = known->u;
    double s = 1;
    for (int64_t j = 0; j < known->n; j++) {
        const double pivot = sqrt(known->d[j] + u[j] * u[j] / s);
        for (int64_t i = j; i < known->n; i++) {
            const double wanted = i == j ? pivot : u[i] * (u[j] / s / pivot);
            const double found = factor[i + j * known->n];
            /* Below the diagonal, all but a thirtieth of A's entry may have cancelled. */
            require(fabs(found - wanted) < (i == j ? 1e-4 : 1e-2) * fabs(wanted),
                    "L(%" PRId64 ", %" PRId64 ") is %g, not %g", i, j, found, wanted);
        }
        s += u[j] * u[j] / (double)known->d[j];
    }
}

/* det A = det D (1 + u^T D^-1 u) */
static double true_logdet(const struct known *known)
{
    double logdet = 0, s = 1;
    for (int64_t i = 0; i < known->n; i++) {
        logdet += log((double)known->d[i]);
        s += known->u[i] * known->u[i] / (double)known->d[i];
    }
    return logdet + log(s);
}

void known_check_answers(const struct known *known, const float x[], double logdet)
{
    double worst = 0;
    for (int64_t i = 0; i < known->n; i++) {
        const double error = fabsf(x[i] - known->x[i]);
        require(error < 2e-3, "x(%" PRId64 ") is %g, not %g", i, x[i], known->x[i]);
        worst = fmax(worst, error);
    }
    const double logdet_error = fabs(logdet - true_logdet(known));
    print_message("x is off by at most %.1e; ln det A is %.4f, off by %.1e\n", worst, logdet,
                  logdet_error);
    assert_below(logdet_error, 5e-6 * (double)known->n);
}
