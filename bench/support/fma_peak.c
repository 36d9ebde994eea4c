#include "support/fma_peak.h"

#include "support/program.h"

#include <pthread.h>
#include <stdlib.h>

enum { ROUNDS = 1 << 24 };

/* Each chain halves its distance from 2, which also shows that the work was done. */
#define DEFINE_LOOP(name, bytes, chains, attributes)                                               \
    attributes static double name(void)                                                            \
    {                                                                                              \
        typedef double vector __attribute__((vector_size(bytes)));                                 \
        volatile double half = 0.5;                                                                \
        const vector factor = (vector){0} + half, term = factor + factor;                          \
        vector sums[chains];                                                                       \
        for (int i = 0; i < (chains); i++)                                                         \
            sums[i] = factor * (double)i;                                                          \
        for (int round = 0; round < ROUNDS; round++)                                               \
            _Pragma("GCC unroll 24") for (int i = 0; i < (chains); i++) sums[i] =                  \
                sums[i] * factor + term;                                                           \
        vector total = {0};                                                                        \
        for (int i = 0; i < (chains); i++)                                                         \
            total += sums[i];                                                                      \
        double flops = 0;                                                                          \
        for (int lane = 0; lane < (bytes) / 8; lane++)                                             \
            flops += total[lane] * ROUNDS;                                                         \
        return flops;                                                                              \
    }

#ifdef __x86_64__
DEFINE_LOOP(on_avx512, 64, 24, __attribute__((target("avx512f"))))
DEFINE_LOOP(on_avx2, 32, 12, __attribute__((target("avx2,fma"))))
DEFINE_LOOP(on_baseline, 16, 12, )
#else
DEFINE_LOOP(on_baseline, 16, 24, )
#endif

struct runner {
    pthread_t thread;
    double rate;
};

static void *run(void *context)
{
    double (*loop)(void) = on_baseline;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        loop = __builtin_cpu_supports("avx512f") ? on_avx512 : on_avx2;
#endif
    const double start = now(), flops = loop();
    ((struct runner *)context)->rate = 1e-9 * flops / (now() - start);
    return NULL;
}

double run_fma_peak(const void *threads)
{
    const int count = *(const int *)threads;
    struct runner *runners = allocate(count, sizeof *runners);
    for (int i = 0; i < count; i++)
        if (pthread_create(&runners[i].thread, NULL, run, &runners[i]))
            die("cannot start thread %d", i);
    double rate = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(runners[i].thread, NULL);
        rate += runners[i].rate;
    }
    free(runners);
    return rate;
}
