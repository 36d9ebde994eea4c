/* The resident memory that a library adds to this process for a call. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

/* Zero it, and meter all the library's calls from its first, so that what it keeps is counted. */
struct memory_meter {
    double before, kept;
    double extra_bytes; /* at the peak of the last call */
};

/* Time a call, and meter it unless `meter` is NULL. The first gives `start`, the second seconds. */
double timer_start(struct memory_meter *meter);
double timer_stop(struct memory_meter *meter, double start);

#endif
