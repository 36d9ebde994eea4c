/* Interleaved runs, their statistics, and the search for a peer's best configuration. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "support/program.h"

/* One side of a comparison. */
struct side {
    char name[64];
    /* Runs once, ends the program if the result is wrong, and returns the figure measured. */
    double (*run)(const void *context);
    const void *context;
    double figures[MAX_PAIRS];
    int count;
    const void *rehearsal; /* if not NULL, the context of a shorter run of the same kind */
    bool has_no_threads;   /* so its runs need no pause before them */
};

enum better { HIGHER, LOWER };

struct summary {
    double median, least, most;
};

struct summary summarize(const double figures[], int count);

/* The order of the matrix in a rehearsal for a run at order n. */
int64_t rehearsal_order(int64_t n);

/*
 * Warm each side up, by its rehearsal if it has one. Then run all in turn `rounds` times, reversing
 * their order every round. So each round holds one pair for any two sides.
 */
void measure(struct side *const sides[], int count, int rounds);

/*
 * Of the candidates whose names hold `filter`, the one with the best figure. Either all have a
 * rehearsal or none. If they do, only those that rehearse best get a full run.
 */
struct side *best_side(struct side candidates[], int count, enum better better, const char *filter);

#endif
