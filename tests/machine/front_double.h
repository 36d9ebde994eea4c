#ifndef SLUICE_TESTS_FRONT_DOUBLE_H
#define SLUICE_TESTS_FRONT_DOUBLE_H

/* They are handles from dlopen(), and must stay. */
void front_double_forward_to(void *const blas_and_lapack[2]);

#endif
