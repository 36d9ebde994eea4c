/* The most that the cores can compute: independent multiply-adds on registers alone. */
#ifndef BENCH_FMA_PEAK_H
#define BENCH_FMA_PEAK_H

/* One run of a side, in GFlop/s of double precision. `threads` points to an int. */
double run_fma_peak(const void *threads);

#endif
