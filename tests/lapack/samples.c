#include "lapack/samples.h"

#include "lapack/arrays.h"

#include <sys/wait.h>
#include <unistd.h>

/* Only the last column is checked, so that large orders are quick. */
void multiply_and_check(int order, double beta)
{
    const struct array A = array_random('d', order, order);
    const struct array C = array_copy(A);
    const int last = order - 1;
    CALL(OURS, 'd', "gemm", "N", "N", &order, &order, &order, &(double){1}, ARRAY(A), ARRAY(A),
         &beta, ARRAY(C));
    for (int row = 0; row < order; row++) {
        double sum = beta * creal(array_at(A, row, last));
        for (int k = 0; k < order; k++)
            sum += creal(array_at(A, row, k)) * creal(array_at(A, k, last));
        assert_below(cabs(array_at(C, row, last) - sum), 1e-11);
    }
    free(A.data);
    free(C.data);
}

void factor_and_check(int order)
{
    int info = -1;
    const struct array A = array_definite('d', order, "U");
    const struct array U = array_copy(A);
    const int last = order - 1;
    CALL(OURS, 'd', "potrf", "U", &order, ARRAY(U), &info);
    assert_int_equal(info, 0);
    for (int row = 0; row < order; row++) {
        double sum = 0;
        for (int k = 0; k <= row; k++)
            sum += creal(array_at(U, k, row)) * creal(array_at(U, k, last));
        assert_below(cabs(array_at(A, row, last) - sum), 1e-11);
    }
    free(A.data);
    free(U.data);
}

void in_a_fork(void (*body)(void))
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        body();
        exit(EXIT_SUCCESS);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
