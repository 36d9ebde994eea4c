#include "gpu/resident.h"

#include "support/table.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const names[] = {[LU] = "Xgetrf", [QR] = "Xgeqrf", [GEMM] = "cublasDgemm"};

static size_t matrix_bytes(const struct job *job)
{
    return (size_t)(job->problem.n * job->problem.n) * sizeof(double);
}

void job_pin_arrays(struct job *job)
{
    for (int i = 0; i < routines[job->routine].operands; i++)
        job->arrays[i] = pinned_create(job->problem.n * job->problem.n);
}

void pinned_job_destroy(struct job *job)
{
    for (int i = 0; i < routines[job->routine].operands; i++) {
        NVIDIA(cuMemFreeHost, job->arrays[i]);
        job->arrays[i] = NULL;
    }
    job_destroy(job);
}

static void allocate_workspace(struct resident *peer)
{
    struct cusolver *solver = &peer->cusolver;
    const int64_t n = peer->job.problem.n;
    void *A = (void *)peer->matrices[RESULT];
    size_t device = 0;
    size_t host = 0;
    if (peer->job.routine == LU)
        NVIDIA(cusolverDnXgetrf_bufferSize, solver->handle, solver->parameters, n, n, CUDA_R_64F, A,
               n, CUDA_R_64F, &device, &host);
    else if (peer->job.routine == QR)
        NVIDIA(cusolverDnXgeqrf_bufferSize, solver->handle, solver->parameters, n, n, CUDA_R_64F, A,
               n, CUDA_R_64F, (void *)peer->vector, CUDA_R_64F, &device, &host);
    cusolver_allocate_work(solver, device, host);
}

static void compute(const struct resident *peer)
{
    const struct cusolver *solver = &peer->cusolver;
    const int64_t n = peer->job.problem.n;
    const double one = 1;
    void *result = (void *)peer->matrices[RESULT];
    if (peer->job.routine == LU)
        NVIDIA(cusolverDnXgetrf, solver->handle, solver->parameters, n, n, CUDA_R_64F, result, n,
               (int64_t *)peer->vector, CUDA_R_64F, CUSOLVER_WORK(solver));
    else if (peer->job.routine == QR)
        NVIDIA(cusolverDnXgeqrf, solver->handle, solver->parameters, n, n, CUDA_R_64F, result, n,
               CUDA_R_64F, (void *)peer->vector, CUDA_R_64F, CUSOLVER_WORK(solver));
    else
        NVIDIA(cublasDgemm, peer->blas, CUBLAS_OP_N, CUBLAS_OP_N, (int)n, (int)n, (int)n, &one,
               (double *)peer->matrices[LEFT], (int)n, (double *)peer->matrices[RIGHT], (int)n,
               &one, result, (int)n);
}

static double when_finished(const struct resident *peer)
{
    NVIDIA(cuStreamSynchronize, peer->cusolver.stream);
    return now();
}

static double run_with_copies(const void *context)
{
    struct resident *peer = (struct resident *)context;
    const struct job *job = &peer->job;
    const int64_t n = job->problem.n;
    job_fill_arrays(job, SLUICE_FULL);

    const double start = now();
    for (int i = 0; i < routines[job->routine].operands; i++)
        NVIDIA(cuMemcpyHtoDAsync, peer->matrices[i], job->arrays[i], matrix_bytes(job),
               peer->cusolver.stream);
    const double uploaded = when_finished(peer);
    compute(peer);
    const double computed = when_finished(peer);
    NVIDIA(cuMemcpyDtoHAsync, job->arrays[RESULT], peer->matrices[RESULT], matrix_bytes(job),
           peer->cusolver.stream);
    if (job->routine == LU)
        NVIDIA(cuMemcpyDtoHAsync, job->pivots, peer->vector, (size_t)n * sizeof *job->pivots,
               peer->cusolver.stream);
    const double end = when_finished(peer);

    job_check(job, SLUICE_FULL, names[job->routine]);
    /* The first run is a warm-up, so the second takes its place. */
    peer->alone.figures[peer->runs ? peer->runs - 1 : 0] =
        routine_rate(job->routine, n, computed - uploaded);
    peer->alone.count = peer->runs++;
    return routine_rate(job->routine, n, end - start);
}

static void open_gpu(enum routine_id routine, struct options *options)
{
    char name[32];
    snprintf(name, sizeof name, "gpu %s", routines[routine].name);
    const char *missing = nvidia_open();
    if (missing)
        table_note("%s: unmeasured: %s", name, missing);
    const double elements = (double)options->size * (double)options->size;
    if (missing || !host_can_hold(name, routines[routine].operands * elements * sizeof(double)))
        exit(EXIT_UNMEASURED);
    options->judged &= note_gpu(name);
}

void resident_open(enum routine_id routine, struct options *options, struct resident *out)
{
    const int64_t n = options->size;
    open_gpu(routine, options);
    *out = (struct resident){.job = job_create(routine, n, 0),
                             .with_copies = {.run = run_with_copies, .context = out}};
    snprintf(out->with_copies.name, sizeof out->with_copies.name, "%s, with copies",
             names[routine]);
    snprintf(out->alone.name, sizeof out->alone.name, "%s, resident", names[routine]);
    for (int i = 0; i < routines[routine].operands; i++)
        out->matrices[i] = device_create(matrix_bytes(&out->job));
    job_pin_arrays(&out->job);
    out->vector = device_create((size_t)n * sizeof(double));
    cusolver_open(&out->cusolver);
    NVIDIA(cublasCreate, &out->blas);
    NVIDIA(cublasSetStream, out->blas, out->cusolver.stream);
    allocate_workspace(out);
}

void resident_close(struct resident *peer)
{
    NVIDIA(cublasDestroy, peer->blas);
    cusolver_close(&peer->cusolver);
    NVIDIA(cuMemFree, peer->vector);
    for (int i = 0; i < routines[peer->job.routine].operands; i++)
        NVIDIA(cuMemFree, peer->matrices[i]);
    pinned_job_destroy(&peer->job);
}
