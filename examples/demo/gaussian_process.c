/*
 * The demo: Gaussian-process regression recovers a curve from noisy samples.
 *
 * With K the covariance of the samples y, the weights w solve K w = y, and the prediction at x is
 * the sum of w[i] k(x, x[i]). The evidence for a length scale also needs ln det K.
 */
#include "plot.h"

#include <math.h>
#include <sluice/sluice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DEFAULT_SAMPLES = 5000, FEWEST_SAMPLES = 100, MOST_SAMPLES = 1000000, SAMPLES_SHOWN = 300 };

static const double noise = 0.3;
static const double length_scales[] = {0.01, 0.15, 3};

struct model {
    int64_t n;
    double *x, *y, *weights;
    double length_scale;
    double log_evidence;
};

static double true_curve(double x)
{
    return sin(11 * x) + 0.5 * sin(27 * x);
}

static void draw_samples(struct model *model)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int64_t i = 0; i < model->n; i++) {
        const double radius = sqrt(-2 * log(1 - erand48(seed))); /* Box-Muller */
        const double normal = radius * cos(2 * M_PI * erand48(seed));
        model->x[i] = erand48(seed);
        model->y[i] = true_curve(model->x[i]) + noise * normal;
    }
}

/* Matern 5/2, for curves that can be differentiated twice. */
static double covariance(const struct model *model, double a, double b)
{
    const double r = sqrt(5) * fabs(a - b) / model->length_scale;
    return (1 + r + r * r / 3) * exp(-r);
}

static double k_element(const struct model *model, int64_t i, int64_t j)
{
    return covariance(model, model->x[i], model->x[j]) + (i == j ? noise * noise : 0);
}

/* Sluice calls this, on all cores, as it first needs each tile of K's lower triangle. */
static sluice_status fill_k(void *model, const sluice_tile *tile)
{
    double *k = tile->data;
    for (int64_t c = 0; c < tile->cols; c++)
        for (int64_t r = tile->part == SLUICE_LOWER ? c : 0; r < tile->rows; r++)
            k[r + c * tile->ld] = k_element(model, tile->first_row + r, tile->first_col + c);
    return SLUICE_OK;
}

/* Finds the weights and the evidence for the model's length scale. */
static sluice_status fit(sluice_flow *flow, struct model *model)
{
    const int64_t n = model->n;
    const sluice_matrix_spec k_spec = {.type = SLUICE_F64,
                                       .part = SLUICE_LOWER,
                                       .rows = n,
                                       .cols = n,
                                       .fill = fill_k,
                                       .fill_context = model};
    const sluice_matrix_spec w_spec = {
        .type = SLUICE_F64, .rows = n, .cols = 1, .array = model->weights};
    sluice_data *K = NULL;
    sluice_data *W = NULL;
    double logdet = 0;

    memcpy(model->weights, model->y, (size_t)n * sizeof *model->y);
    sluice_matrix_create(flow, &k_spec, &K);
    sluice_matrix_create(flow, &w_spec, &W);
    sluice_cholesky(flow, SLUICE_LOWER, K);
    sluice_cholesky_solve(flow, SLUICE_LOWER, K, W);
    sluice_status status = sluice_cholesky_logdet(flow, K, &logdet);
    sluice_data_destroy(K);
    sluice_data_destroy(W);
    if (!status)
        status = sluice_wait(flow);

    double misfit = 0;
    for (int64_t i = 0; i < n; i++)
        misfit += model->y[i] * model->weights[i];
    model->log_evidence = -(misfit + logdet + (double)n * log(2 * M_PI)) / 2;
    return status;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Leaves the model fitted with the length scale that has the most evidence. */
static sluice_status fit_best(sluice_flow *flow, struct model *model)
{
    double best_scale = length_scales[0];
    double best_evidence = -INFINITY;
    printf("  length scale   log evidence   seconds\n");
    for (size_t i = 0; i < sizeof length_scales / sizeof *length_scales; i++) {
        const double start = now();
        model->length_scale = length_scales[i];
        const sluice_status status = fit(flow, model);
        if (status)
            return status;
        printf("  %12g   %12.1f   %7.2f\n", length_scales[i], model->log_evidence, now() - start);
        if (model->log_evidence > best_evidence) {
            best_evidence = model->log_evidence;
            best_scale = length_scales[i];
        }
    }
    model->length_scale = best_scale;
    return fit(flow, model);
}

/* Draws the prediction, and returns its root-mean-square distance from the true curve. */
static double show_prediction(const struct model *model)
{
    struct plot plot = {0};
    for (int64_t i = 0; i < model->n && i < SAMPLES_SHOWN; i++)
        plot_point(&plot, model->x[i], model->y[i], '.');

    double squares = 0;
    for (int column = 0; column < PLOT_WIDTH; column++) {
        const double x = (column + 0.5) / PLOT_WIDTH;
        double y = 0;
        for (int64_t i = 0; i < model->n; i++)
            y += model->weights[i] * covariance(model, x, model->x[i]);
        plot_point(&plot, x, y, '#');
        squares += pow(y - true_curve(x), 2);
    }
    printf("\nThe evidence is highest for %g. Its prediction (#), and some of the samples (.):\n\n",
           model->length_scale);
    plot_print(&plot);
    return sqrt(squares / PLOT_WIDTH);
}

/* |y - K w| / (|K| |w| + |y|) in the Frobenius norm, computed without Sluice. */
static double backward_error(const struct model *model)
{
    double residual = 0;
    double k = 0;
    double w = 0;
    double y = 0;
    for (int64_t i = 0; i < model->n; i++) {
        double difference = model->y[i];
        for (int64_t j = 0; j < model->n; j++) {
            const double element = k_element(model, i, j);
            difference -= element * model->weights[j];
            k += element * element;
        }
        residual += difference * difference;
        w += model->weights[i] * model->weights[i];
        y += model->y[i] * model->y[i];
    }
    return sqrt(residual) / (sqrt(k * w) + sqrt(y));
}

static bool check(const char *what, double value, double bound)
{
    const bool passed = value < bound;
    printf("  %-32s %8.2g   must be under %-6.2g %s\n", what, value, bound,
           passed ? "ok" : "FAILED");
    return passed;
}

static bool run(sluice_flow *flow, struct model *model)
{
    const long long n = model->n;
    printf("Gaussian-process regression: finding a curve from %lld samples with noise of %g.\n"
           "Each trial of how smooth the curve is solves a dense system of %lld equations.\n"
           "Sluice uses threads: %d, GPUs: %d.\n\n",
           n, noise, n, sluice_flow_threads(flow), sluice_flow_gpus(flow));
    draw_samples(model);
    if (fit_best(flow, model)) {
        fprintf(stderr, "%s\n", sluice_error_message());
        return false;
    }

    const double distance = show_prediction(model);
    printf("\nChecks:\n");
    /* The fit has some 25 degrees of freedom, so about noise * 5 / sqrt(n) is to be expected. */
    const bool near = check("distance from the true curve", distance, noise * 10 / sqrt((double)n));
    return check("backward error of the solve", backward_error(model), 1e-14) && near;
}

int main(int argc, char **argv)
{
    char *end = "";
    const int64_t n = argc > 1 ? strtoll(argv[1], &end, 10) : DEFAULT_SAMPLES;
    if (argc > 2 || *end || n < FEWEST_SAMPLES || n > MOST_SAMPLES) {
        fprintf(stderr, "usage: %s [SAMPLES], from %d to %d\n", argv[0], FEWEST_SAMPLES,
                MOST_SAMPLES);
        return 2;
    }

    double *numbers = calloc(3 * (size_t)n, sizeof *numbers);
    if (!numbers) {
        fprintf(stderr, "no memory for the samples\n");
        return 1;
    }
    struct model model = {.n = n, .x = numbers, .y = numbers + n, .weights = numbers + 2 * n};
    sluice_flow *flow = NULL;
    bool passed = false;
    if (sluice_flow_create(NULL, &flow))
        fprintf(stderr, "%s\n", sluice_error_message());
    else
        passed = run(flow, &model);
    sluice_flow_destroy(flow);
    free(numbers);
    return passed ? 0 : 1;
}
