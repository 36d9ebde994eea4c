/*
 * Solves A x = b in the caller's own arrays, on all cores and GPUs.
 *
 *     cc solve_in_place.c $(pkg-config --cflags --libs sluice) -lm
 */
#include <math.h>
#include <sluice/sluice.h>
#include <stdio.h>

enum { N = 1000 };

static double a[N * N], b[N];

/* Leaves the Cholesky factor in the lower triangle of a, and x in b. */
static sluice_status solve(sluice_flow *flow)
{
    const sluice_matrix_spec a_spec = {
        .type = SLUICE_F64, .part = SLUICE_LOWER, .rows = N, .cols = N, .array = a};
    const sluice_matrix_spec b_spec = {.type = SLUICE_F64, .rows = N, .cols = 1, .array = b};
    sluice_data *A = NULL;
    sluice_data *B = NULL;

    /* These calls only queue work. The wait returns the first failure of any of them. */
    sluice_matrix_create(flow, &a_spec, &A);
    sluice_matrix_create(flow, &b_spec, &B);
    sluice_cholesky(flow, SLUICE_LOWER, A);
    sluice_cholesky_solve(flow, SLUICE_LOWER, A, B);
    return sluice_wait(flow);
}

int main(void)
{
    /* The Lehmer matrix is positive definite. With b its row sums, x is all ones. */
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < N; i++) {
            a[i + j * N] = (fmin(i, j) + 1) / (fmax(i, j) + 1);
            b[i] += a[i + j * N];
        }
    }

    sluice_flow *flow = NULL;
    sluice_status status = sluice_flow_create(NULL, &flow);
    if (!status)
        status = solve(flow);
    if (status)
        fprintf(stderr, "%s\n", sluice_error_message());
    sluice_flow_destroy(flow); /* and A and B with it */
    if (status)
        return 1;

    double squares = 0;
    for (int i = 0; i < N; i++)
        squares += (b[i] - 1) * (b[i] - 1);
    const double error = sqrt(squares / N);
    printf("solved %d equations; x is off by %.1e\n", N, error);
    return error < 1e-8 ? 0 : 1;
}
