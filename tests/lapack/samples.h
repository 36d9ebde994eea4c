/* One dgemm or dpotrf through the shim, checked against loops. */
#ifndef SLUICE_TESTS_LAPACK_SAMPLES_H
#define SLUICE_TESTS_LAPACK_SAMPLES_H

void multiply_and_check(int order, double beta);
void factor_and_check(int order);

/* Fork, run `body` in the child, and wait for its success. */
void in_a_fork(void (*body)(void));

#endif
