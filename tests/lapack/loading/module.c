/* A caller of dgemm in C, without lengths, whose integers have the type INTEGER. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

void dgemm_(const char *, const char *, const INTEGER *, const INTEGER *, const INTEGER *,
            const double *, const double *, const INTEGER *, const double *, const INTEGER *,
            const double *, double *, const INTEGER *);

void cblas_dgemm(int layout, int trans_a, int trans_b, INTEGER m, INTEGER n, INTEGER k,
                 double alpha, const double *a, INTEGER lda, const double *b, INTEGER ldb,
                 double beta, double *c, INTEGER ldc);

__attribute__((visibility("default"))) int ENTRY(void);

/* A row has no use for its leading dimension, so that may fill the integer. */
static bool multiplies_by_c_name(void)
{
    enum { ROW_MAJOR = 101, NO_TRANS = 111 };
    const INTEGER ld = (INTEGER)1 << (sizeof ld * 8 - 8);
    const double row[] = {1, 2};
    double product[2] = {0};
    cblas_dgemm(ROW_MAJOR, NO_TRANS, NO_TRANS, 1, 2, 1, 2, &row[1], ld, row, ld, 0, product, ld);
    return product[0] == 4 && product[1] == 8;
}

/* Returns 0 if the product is right. */
int ENTRY(void)
{
    if (getenv("BY_C_NAME"))
        return !multiplies_by_c_name();
    const INTEGER two = 2;
    const double A[] = {1, 2, 3, 4};
    double C[4] = {0};
    dgemm_("N", "N", &two, &two, &two, &(double){1}, A, &two, A, &two, &(double){0}, C, &two);
    return !(C[0] == 7 && C[1] == 10 && C[2] == 15 && C[3] == 22);
}
