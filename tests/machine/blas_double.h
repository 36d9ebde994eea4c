/* A BLAS that has only the thread controls of one real library, chosen by a macro. */
#ifndef SLUICE_TESTS_BLAS_DOUBLE_H
#define SLUICE_TESTS_BLAS_DOUBLE_H

enum { DOUBLE_THREADS = 8 };

struct blas_expectations {
    const char *name;
    int threads_at_rest, threads_when_held;
    int caller_limit;
};

extern const struct blas_expectations blas_double_expects;

/* The threads that a call from this thread would use. */
int blas_double_threads(void);

#endif
