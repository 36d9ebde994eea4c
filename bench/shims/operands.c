#include "shims/operands.h"

#include "support/dense_problem.h"
#include "support/program.h"
#include "support/random.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIVOT_SEED = 7, LEAST_HUGE_ARRAY = 1 << 18 };

static int columns_of(const struct operands *operands, int array)
{
    return operands->inputs->arrays[array] == COLUMN ? 1 : operands->n;
}

struct operands operands_create(const struct inputs *inputs, int n)
{
    struct operands operands = {inputs, n, .pivots = allocate(n, sizeof(int)),
                                .tau = allocate(n, sizeof(double))};
    operands.columns = columns_of(&operands, ARRAY_B);
    for (int array = 0; array < ARRAY_COUNT && inputs->arrays[array] != ABSENT; array++) {
        const int64_t doubles =
            (int64_t)n * columns_of(&operands, array) * (inputs->type == SLUICE_C128 ? 2 : 1);
        operands.arrays[array] =
            doubles < LEAST_HUGE_ARRAY ? allocate(doubles, sizeof(double)) : array_create(doubles);
    }
    return operands;
}

void operands_destroy(struct operands *operands)
{
    for (int array = 0; array < ARRAY_COUNT; array++)
        free(operands->arrays[array]);
    free(operands->pivots);
    free(operands->tau);
    free(operands->work);
    free(operands->single_work);
}

/* i^k, which rounds nothing. */
static double complex phase(int64_t k)
{
    static const double complex powers[] = {1, I, -1, -I};
    return powers[k & 3];
}

static void input_column(const struct operands *operands, int array, int64_t j, double column[])
{
    const int64_t n = operands->n;
    if (operands->inputs->arrays[array] != DOMINANT) {
        for (int64_t i = 0; i < n; i++)
            column[i] = random_element(array, i, j);
        return;
    }
    const double scale = 1 / sqrt((double)n);
    for (int64_t i = 0; i < n; i++)
        column[i] = scale * (i > j ? random_element(array, i, j) : random_element(array, j, i));
    column[j] = 1;
}

static void store_column(struct operands *operands, int array, int64_t j, const double column[])
{
    const int64_t n = operands->n;
    void *data = operands->arrays[array];
    if (operands->inputs->type == SLUICE_F64)
        memcpy((double *)data + j * n, column, (size_t)n * sizeof *column);
    for (int64_t i = 0; operands->inputs->type == SLUICE_F32 && i < n; i++)
        ((float *)data)[i + j * n] = (float)column[i];
    for (int64_t i = 0; operands->inputs->type == SLUICE_C128 && i < n; i++)
        ((double complex *)data)[i + j * n] = column[i] * phase(i - j);
}

/* An imaginary part that should not be there is added, so that it shows. */
static void load_column(const struct operands *operands, int array, int64_t j, double column[])
{
    const int64_t n = operands->n;
    const void *data = operands->arrays[array];
    if (operands->inputs->type == SLUICE_F64)
        memcpy(column, (const double *)data + j * n, (size_t)n * sizeof *column);
    for (int64_t i = 0; operands->inputs->type == SLUICE_F32 && i < n; i++)
        column[i] = ((const float *)data)[i + j * n];
    for (int64_t i = 0; operands->inputs->type == SLUICE_C128 && i < n; i++) {
        const double complex element = ((const double complex *)data)[i + j * n] * phase(j - i);
        column[i] = creal(element) + fabs(cimag(element));
    }
}

int input_pivot(const struct operands *operands, int row)
{
    return 1 + row + (int)((random_element(PIVOT_SEED, row, 0) + 0.5) * (operands->n - row));
}

void operands_fill(struct operands *operands)
{
    double *column = allocate(operands->n, sizeof *column);
    for (int array = 0; array < ARRAY_COUNT && operands->arrays[array]; array++) {
        for (int j = 0; j < columns_of(operands, array); j++) {
            input_column(operands, array, j, column);
            store_column(operands, array, j, column);
        }
    }
    free(column);
    for (int row = 0; row < operands->n; row++)
        operands->pivots[row] = input_pivot(operands, row);
    operands->info = operands->iterations = 0;
}

/* y += what column j of a matrix of this view adds to M x. */
static void add_column(enum view view, int n, int j, double column[], const double x[], double y[])
{
    const bool is_upper = view == UPPER_PART || view == UPPER_TRANSPOSED;
    const bool is_lower = view != FULL && view != TRANSPOSED && !is_upper;
    const bool is_transposed =
        view == TRANSPOSED || view == LOWER_TRANSPOSED || view == UPPER_TRANSPOSED;
    const int first = is_lower ? j : 0, end = is_upper ? j + 1 : n;
    if (view == UNIT_LOWER)
        column[j] = 1;
    if (!is_transposed)
        for (int i = first; i < end; i++)
            y[i] += column[i] * x[j];
    if (is_transposed || view == SYMMETRIC) {
        double sum = 0;
        for (int i = first + (view == SYMMETRIC); i < end; i++)
            sum += column[i] * x[i];
        y[j] += sum;
    }
}

void operands_multiply(const struct operands *operands, enum when when, int array, enum view view,
                       double v[])
{
    const int n = operands->n;
    double *column = allocate(2 * n, sizeof *column), *product = column + n;
    for (int j = 0; j < columns_of(operands, array); j++) {
        (when == BEFORE ? input_column : load_column)(operands, array, j, column);
        add_column(view, n, j, column, v, product);
    }
    memcpy(v, product, (size_t)n * sizeof *v);
    free(column);
}
