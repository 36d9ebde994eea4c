#include "blas_double.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#if defined OPENBLAS_OPENMP || defined MKL || defined BLIS_NEW
static _Thread_local int threads = DOUBLE_THREADS;
#elif defined OPENBLAS_SERIAL
static atomic_int threads = 1;
#else
static atomic_int threads = DOUBLE_THREADS;
#endif

void dgemm_(void)
{
}

void dpotrf_(void)
{
}

int blas_double_threads(void)
{
    return threads;
}

#if defined OPENBLAS_PTHREAD
#define PARALLEL 1
#define CONFIG "OpenBLAS 0.3.10 DYNAMIC_ARCH Haswell MAX_THREADS=64"
const struct blas_expectations blas_double_expects = {"OpenBLAS 0.3.10", DOUBLE_THREADS, 1, 64};

int openblas_get_num_threads(void)
{
    return threads;
}

void openblas_set_num_threads(int count)
{
    threads = count;
}

#elif defined OPENBLAS_OPENMP
#define PARALLEL 2
#define CONFIG "OpenBLAS 0.3.28 USE_OPENMP Haswell MAX_THREADS=8"
const struct blas_expectations blas_double_expects = {"USE_OPENMP", DOUBLE_THREADS, 1, 554};

int omp_get_max_threads(void)
{
    return threads;
}

void omp_set_num_threads(int count)
{
    threads = count;
}

#elif defined OPENBLAS_SERIAL
#define PARALLEL 0
#define CONFIG "OpenBLAS 0.3.21 Haswell SINGLE_THREADED"
const struct blas_expectations blas_double_expects = {"SINGLE_THREADED", 1, 1, 1};

#elif defined MKL
const struct blas_expectations blas_double_expects = {"MKL", DOUBLE_THREADS, 1, INT_MAX};

/* 0 stands for the process's count. */
int MKL_Set_Num_Threads_Local(int count)
{
    const int before = threads == DOUBLE_THREADS ? 0 : threads;
    threads = count ? count : DOUBLE_THREADS;
    return before;
}

#elif defined BLIS_OLD || defined BLIS_NEW
const struct blas_expectations blas_double_expects = {"BLIS", DOUBLE_THREADS, 1, INT_MAX};

int64_t bli_thread_get_num_threads(void)
{
    return threads;
}

void bli_thread_set_num_threads(int64_t count)
{
    threads = (int)count;
}

#else
const struct blas_expectations blas_double_expects = {"cannot limit", DOUBLE_THREADS,
                                                      DOUBLE_THREADS, INT_MAX};
#endif

#ifdef CONFIG
int openblas_get_parallel(void)
{
    return PARALLEL;
}

const char *openblas_get_config(void)
{
    return CONFIG;
}
#endif
