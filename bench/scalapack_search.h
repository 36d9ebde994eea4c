/* ScaLAPACK's best configuration for a job, on all ranks of MPI_COMM_WORLD. */
#ifndef BENCH_SCALAPACK_SEARCH_H
#define BENCH_SCALAPACK_SEARCH_H

#include "scalapack.h"
#include "support/measure.h"

struct scalapack_search {
    struct side *best; /* its runs return GFlop/s */
    struct side *peers;
    struct candidate *candidates;
};

/* Try each block size, grid and triangle whose name holds `filter`. `rehearsal` may be NULL. */
struct scalapack_search scalapack_search(const struct job *job, const struct job *rehearsal,
                                         const char *filter);
void scalapack_search_free(struct scalapack_search *search);

/* It also gives all ranks the same figures, and so the same winner of a search. */
double slowest_rank(double rate);

#endif
