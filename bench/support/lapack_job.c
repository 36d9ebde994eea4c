#include "support/lapack_job.h"

#include <stdlib.h>

static const struct library *library_of(const struct lapack_run *run)
{
    return run->library ? run->library : linked_library();
}

/* These return the seconds of the call alone, without those for its workspace. */

static double time_dpotrf(const struct lapack_run *run, int n, int *info)
{
    const double start = timer_start(run->meter);
    library_of(run)->potrf(part_name(run->part), &n, run->job->arrays[RESULT], &n, info, 1);
    return timer_stop(run->meter, start);
}

static double time_dgetrf(const struct lapack_run *run, int n, int *info)
{
    int *pivots = allocate(n, sizeof *pivots);
    const double start = timer_start(run->meter);
    library_of(run)->getrf(&n, &n, run->job->arrays[RESULT], &n, pivots, info);
    const double seconds = timer_stop(run->meter, start);
    for (int i = 0; i < n; i++)
        run->job->pivots[i] = pivots[i];
    free(pivots);
    return seconds;
}

static double time_dgeqrf(const struct lapack_run *run, int n, int *info)
{
    double *A = run->job->arrays[RESULT], *tau = array_create(n), best_size = 0;
    library_of(run)->geqrf(&n, &n, A, &n, tau, &best_size, &(int){-1}, info);
    const int size = (int)best_size;
    double *work = array_create(size);
    const double start = timer_start(run->meter);
    library_of(run)->geqrf(&n, &n, A, &n, tau, work, &size, info);
    const double seconds = timer_stop(run->meter, start);
    free(work);
    free(tau);
    return seconds;
}

static double time_dgemm(const struct lapack_run *run, int n, int *info)
{
    double *const *arrays = run->job->arrays;
    const double one = 1, start = timer_start(run->meter);
    library_of(run)->gemm("N", "N", &n, &n, &n, &one, arrays[LEFT], &n, arrays[RIGHT], &n, &one,
                          arrays[RESULT], &n, 1, 1);
    *info = 0;
    return timer_stop(run->meter, start);
}

static const struct {
    const char *name;
    double (*time)(const struct lapack_run *run, int n, int *info);
} calls[] = {
    [CHOLESKY] = {"dpotrf", time_dpotrf},
    [LU] = {"dgetrf", time_dgetrf},
    [QR] = {"dgeqrf", time_dgeqrf},
    [GEMM] = {"dgemm", time_dgemm},
};

const char *lapack_name(enum routine_id routine)
{
    return calls[routine].name;
}

double lapack_rate(const struct lapack_run *run)
{
    const struct job *job = run->job;
    job_fill_arrays(job, run->part);
    int info = 0;
    const double seconds = calls[job->routine].time(run, (int)job->problem.n, &info);
    if (info)
        die("%s returned info %d", calls[job->routine].name, info);
    job_check(job, run->part, calls[job->routine].name);
    return routine_rate(job->routine, job->problem.n, seconds);
}
