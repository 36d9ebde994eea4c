#include "cli/dense.h"

#include "cli/run.h"

#include <math.h>

extern void zposv_(const char *part, const int *n, const int *columns, void *a, const int *lda,
                   void *b, const int *ldb, int *info, size_t part_length);
extern double zlange_(const char *norm, const int *m, const int *n, const void *a, const int *lda,
                      double *work, size_t norm_length);
extern void zgels_(const char *op, const int *m, const int *n, const int *columns, void *a,
                   const int *lda, void *b, const int *ldb, void *work, const int *room, int *info,
                   size_t op_length);
extern void zgetrf_(const int *m, const int *n, void *a, const int *lda, int pivots[], int *info);
extern void zgetri_(const int *n, void *a, const int *lda, const int pivots[], void *work,
                    const int *room, int *info);
extern void zlarnv_(const int *distribution, int seed[4], const int *count, void *values);

enum { HEADER_BYTES = 128, PREFIX_BYTES = 10 };

static const char types[] = "sdcz";
static const char *const descriptions[] = {"'<f4'", "'<f8'", "'<c8'", "'<c16'"};

static bool is_single(char type)
{
    return type == 's' || type == 'c';
}

static int parts_of(char type)
{
    return type == 'c' || type == 'z' ? 2 : 1;
}

static struct dense dense_zeros(char type, int rows, int cols)
{
    /* One spare column, into which OpenBLAS's zgemv may read. */
    double complex *values = calloc((size_t)rows * ((size_t)cols + 1) + 1, sizeof *values);
    require(values, "no memory");
    return (struct dense){.rows = rows, .cols = cols, .type = type, .values = values};
}

/* Few enough bits for a float. */
static double coarse(double value)
{
    return round(value * 0x1p20) * 0x1p-20;
}

struct dense dense_random(char type, int rows, int cols)
{
    static int seed[4] = {1, 2, 3, 5};
    const struct dense matrix = dense_zeros(type, rows, cols);
    zlarnv_(&(int){2}, seed, &(int){rows * cols}, matrix.values); /* parts between -1 and 1 */
    for (int i = 0; i < rows * cols; i++) {
        const double complex value = matrix.values[i] / 2;
        const double complex stored =
            is_single(type) ? coarse(creal(value)) + coarse(cimag(value)) * I : value;
        matrix.values[i] = parts_of(type) == 2 ? stored : creal(stored);
    }
    return matrix;
}

struct dense dense_positive(char type, int n)
{
    const struct dense matrix = dense_random(type, n, n);
    for (int col = 0; col < n; col++) {
        *at(matrix, col, col) = n + col / 4.0;
        for (int row = 0; row < col; row++)
            *at(matrix, row, col) = conj(*at(matrix, col, row));
    }
    return matrix;
}

FILE *npy_start(const char *path, struct dense shape)
{
    char cols[16] = "";
    char header[HEADER_BYTES];
    if (!shape.is_vector)
        snprintf(cols, sizeof cols, " %d", shape.cols);
    snprintf(header, sizeof header, "{'descr': %s, 'fortran_order': True, 'shape': (%d,%s), }",
             descriptions[strchr(types, shape.type) - types], shape.rows, cols);
    FILE *file = fopen(path, "wb");
    require(file, "cannot write %s", path);
    const int length = HEADER_BYTES - PREFIX_BYTES;
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, header);
    return file;
}

void dense_save(const char *path, struct dense matrix)
{
    FILE *file = npy_start(path, matrix);
    const size_t parts = (size_t)parts_of(matrix.type);
    for (int i = 0; i < matrix.rows * matrix.cols; i++) {
        const float complex narrow = (float complex)matrix.values[i];
        if (is_single(matrix.type))
            fwrite(&narrow, sizeof(float), parts, file);
        else
            fwrite(&matrix.values[i], sizeof(double), parts, file);
    }
    require(!ferror(file) && fclose(file) == 0, "cannot write %s", path);
}

static struct dense dense_from_header(const char *header)
{
    int type = 0;
    while (types[type] && !strstr(header, descriptions[type]))
        type++;
    char *next = strchr(header, '(');
    require(types[type] && next, "bad header: %s", header);
    const int rows = (int)strtol(next + 1, &next, 10);
    const bool is_vector = next[1] == ')';
    struct dense matrix =
        dense_zeros(types[type], rows, is_vector ? 1 : (int)strtol(next + 1, NULL, 10));
    matrix.is_vector = is_vector;
    return matrix;
}

struct dense dense_load(const char *path)
{
    size_t size = 0;
    char *bytes = file_read(path, &size);
    require(size > PREFIX_BYTES && memcmp(bytes, "\x93NUMPY\x01", 7) == 0, "%s is no .npy", path);
    const size_t start = PREFIX_BYTES + (unsigned char)bytes[8];
    bytes[start - 1] = '\0';
    const struct dense matrix = dense_from_header(bytes + PREFIX_BYTES);
    const bool by_columns = strstr(bytes + PREFIX_BYTES, "True") != NULL;
    const size_t width = (is_single(matrix.type) ? 4 : 8) * (size_t)parts_of(matrix.type);
    assert_int_equal(size, start + width * (size_t)matrix.rows * (size_t)matrix.cols);

    for (int i = 0; i < matrix.rows * matrix.cols; i++) {
        float complex narrow = 0;
        double complex wide = 0;
        memcpy(is_single(matrix.type) ? (void *)&narrow : &wide, bytes + start + i * width, width);
        *(by_columns ? &matrix.values[i] : at(matrix, i / matrix.cols, i % matrix.cols)) =
            narrow + wide;
    }
    free(bytes);
    return matrix;
}

double dense_solve(struct dense a, struct dense b)
{
    const int ld = a.rows ? a.rows : 1;
    int info = 0;
    zposv_("L", &a.rows, &b.cols, a.values, &ld, b.values, &ld, &info, 1);
    assert_int_equal(info, 0);
    double logdet = 0;
    for (int i = 0; i < a.rows; i++)
        logdet += 2 * log(creal(*at(a, i, i)));
    return logdet;
}

static double norm_of(const char *norm, struct dense matrix)
{
    const struct dense work = dense_zeros('z', matrix.rows, 1);
    const double value = zlange_(norm, &matrix.rows, &matrix.cols, matrix.values, &matrix.rows,
                                 (double *)work.values, 1);
    free(work.values);
    return value;
}

double dense_norm(struct dense matrix)
{
    return norm_of("F", matrix);
}

/* A copy that is cut, or padded with zeros, to `rows`. */
static struct dense with_rows(struct dense matrix, int rows)
{
    const struct dense copy = dense_zeros(matrix.type, rows, matrix.cols);
    for (int col = 0; col < matrix.cols; col++)
        for (int row = 0; row < rows && row < matrix.rows; row++)
            *at(copy, row, col) = *at(matrix, row, col);
    return copy;
}

struct dense dense_fit(struct dense a, struct dense b)
{
    const int shorter = a.rows < a.cols ? a.rows : a.cols;
    const struct dense factors = with_rows(a, a.rows + 1); /* LAPACK takes no empty column */
    const struct dense both = with_rows(b, a.rows + a.cols - shorter + 1);
    const struct dense work = dense_zeros('z', 64 * (shorter + b.cols + 1), 1);
    int info = 0;
    zgels_("N", &a.rows, &a.cols, &b.cols, factors.values, &factors.rows, both.values, &both.rows,
           work.values, &work.rows, &info, 1);
    assert_int_equal(info, 0);
    const struct dense x = with_rows(both, a.cols);
    free(factors.values);
    free(both.values);
    free(work.values);
    return x;
}

struct square_facts dense_facts(struct dense a)
{
    const int n = a.rows;
    const struct dense inverse = with_rows(a, n);
    const struct dense work = dense_zeros('z', n, 1);
    int *pivots = calloc((size_t)n, sizeof *pivots);
    struct square_facts facts = {0};
    int info = 0;
    zgetrf_(&n, &n, inverse.values, &n, pivots, &info);
    assert_int_equal(info, 0);
    for (int i = 0; i < n; i++)
        facts.logdet += log(cabs(*at(inverse, i, i)));
    zgetri_(&n, inverse.values, &n, pivots, work.values, &n, &info);
    facts.condition = norm_of("1", a) * norm_of("1", inverse);
    free(inverse.values);
    free(work.values);
    free(pivots);
    return facts;
}

struct dense dense_product(struct dense a, struct dense b)
{
    const struct dense c = dense_zeros('z', a.rows, b.cols);
    for (int col = 0; col < b.cols; col++)
        for (int k = 0; k < a.cols; k++)
            for (int row = 0; row < a.rows; row++)
                *at(c, row, col) += *at(a, row, k) * *at(b, k, col);
    return c;
}

double dense_distance(struct dense a, struct dense b)
{
    assert_int_equal(a.rows, b.rows);
    assert_int_equal(a.cols, b.cols);
    double square = 0;
    for (int i = 0; i < a.rows * a.cols; i++)
        square += pow(cabs(a.values[i] - b.values[i]), 2);
    return square == 0 ? 0 : sqrt(square) / norm_of("F", b);
}

double dense_backward_error(struct dense a, struct dense b, struct dense x)
{
    const struct dense residual = dense_product(a, x);
    for (int i = 0; i < b.rows * b.cols; i++)
        residual.values[i] -= b.values[i];
    const double error =
        norm_of("I", residual) / (norm_of("I", a) * norm_of("I", x) + norm_of("I", b));
    free(residual.values);
    return error;
}
