/* Small matrices for the tests, their .npy files, and LAPACK's answers. None of it uses Sluice. */
#ifndef SLUICE_TESTS_CLI_DENSE_H
#define SLUICE_TESTS_CLI_DENSE_H

#include <complex.h>
#include <stdbool.h>
#include <stdio.h>

struct dense {
    int rows, cols;
    char type;      /* s, d, c or z: what its file holds */
    bool is_vector; /* its file has one dimension */
    double complex *values;
};

/* Free a matrix with free(matrix.values). */
struct dense dense_random(char type, int rows, int cols);
/* Its eigenvalues lie between n / 4 and 2 n. */
struct dense dense_positive(char type, int n);

static inline double complex *at(struct dense matrix, int row, int col)
{
    return &matrix.values[row + (size_t)col * (size_t)matrix.rows];
}

/* Create the file, with its header; the values follow, a column at a time. */
FILE *npy_start(const char *path, struct dense shape);
void dense_save(const char *path, struct dense matrix);
struct dense dense_load(const char *path);

/* Overwrite A with its factor and B with X, by zposv, and return ln det A. */
double dense_solve(struct dense a, struct dense b);

/* The least-squares or least-norm solution, by zgels. */
struct dense dense_fit(struct dense a, struct dense b);

/* ln |det A| by zgetrf, and the condition number in the 1-norm from the inverse by zgetri. */
struct square_facts {
    double logdet, condition;
};
struct square_facts dense_facts(struct dense a);

/* A B, by the definition. */
struct dense dense_product(struct dense a, struct dense b);

/* In the Frobenius norm. */
double dense_norm(struct dense matrix);

/* |a - b| / |b| in the Frobenius norm; 0 for empty matrices. */
double dense_distance(struct dense a, struct dense b);

/* |B - A X| / (|A| |X| + |B|) in the infinity norm. */
double dense_backward_error(struct dense a, struct dense b, struct dense x);

#endif
