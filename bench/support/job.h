/* A routine on square matrices of one order: its input, its rate, and the check of its result. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include "support/dense_problem.h"
#include "support/program.h"

enum routine_id { CHOLESKY, LU, QR, GEMM };

/* Every routine overwrites its operand RESULT. GEMM adds LEFT times RIGHT to it. */
enum { RESULT, LEFT, RIGHT, MAX_OPERANDS };

enum { MAX_PARTS = 2 };

/* A judged run also times this order. */
enum { SMALL_ORDER = 1000, SMALL_PAIRS = 31 };

struct routine {
    const char *name;
    int operands;
    double flops; /* over n^3 */
    bool is_long; /* it gets fewer pairs, and rehearsals */
};

extern const struct routine routines[];

/* Cholesky factors the problem's matrix. The other operands are random, so LU must pivot. */
struct job {
    enum routine_id routine;
    struct dense_problem problem;
    double *arrays[MAX_OPERANDS]; /* packed, n x n */
    int64_t *pivots;              /* LU's, as LAPACK has them */
};

/* The options of a benchmark that times this routine at n = 8000. */
struct options job_options(enum routine_id routine, int argc, char **argv);

/* List the routines that have `text` in their name, or in that of their call. Returns how many. */
int choose_routines(const char *text, const char *(*call_name)(enum routine_id),
                    enum routine_id chosen[GEMM + 1]);

/* Only the first `arrays` operands get an array. With none, Cholesky is checked where it lies. */
struct job job_create(enum routine_id routine, int64_t n, int arrays);
void job_destroy(struct job *job);

/* What a peer may work on: either triangle for Cholesky, or else SLUICE_FULL. Returns how many. */
int job_parts(const struct job *job, sluice_part parts[MAX_PARTS]);

/* What follows the name of a peer that works on this part. */
const char *part_suffix(sluice_part part);

/* Write the elements of an operand which the tile covers. */
void job_fill_tile(const struct job *job, int operand, const sluice_tile *tile);

/* Write this part of all operands to their arrays. */
void job_fill_arrays(const struct job *job, sluice_part part);

/* End the program unless the array RESULT and the pivots are right. It takes O(n^2) operations. */
void job_check(const struct job *job, sluice_part part, const char *who);

/* The rate in GFlop/s of a run that took `seconds`. */
double routine_rate(enum routine_id routine, int64_t n, double seconds);

#endif
