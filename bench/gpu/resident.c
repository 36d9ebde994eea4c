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

static CUdeviceptr device_create(size_t bytes)
{
    CUdeviceptr memory = 0;
    const CUresult result = nvidia.cuMemAlloc(&memory, bytes + 1); /* 0 is refused */
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        table_note("gpu: unmeasured: the peer's matrices do not fit; try a smaller --size");
        exit(EXIT_UNMEASURED);
    }
    nvidia_check((int)result, "cuMemAlloc");
    return memory;
}

static void allocate_workspace(struct resident *peer)
{
    const int64_t n = peer->job.problem.n;
    void *A = (void *)peer->matrices[RESULT];
    if (peer->job.routine == LU)
        NVIDIA(cusolverDnXgetrf_bufferSize, peer->solver, peer->parameters, n, n, CUDA_R_64F, A, n,
               CUDA_R_64F, &peer->device_work_bytes, &peer->host_work_bytes);
    else if (peer->job.routine == QR)
        NVIDIA(cusolverDnXgeqrf_bufferSize, peer->solver, peer->parameters, n, n, CUDA_R_64F, A, n,
               CUDA_R_64F, (void *)peer->vector, CUDA_R_64F, &peer->device_work_bytes,
               &peer->host_work_bytes);
    peer->device_work = device_create(peer->device_work_bytes);
    peer->host_work = allocate((int64_t)peer->host_work_bytes, 1);
}

static void compute(const struct resident *peer)
{
    const int64_t n = peer->job.problem.n;
    const double one = 1;
    void *result = (void *)peer->matrices[RESULT];
    if (peer->job.routine == LU)
        NVIDIA(cusolverDnXgetrf, peer->solver, peer->parameters, n, n, CUDA_R_64F, result, n,
               (int64_t *)peer->vector, CUDA_R_64F, (void *)peer->device_work,
               peer->device_work_bytes, peer->host_work, peer->host_work_bytes, (int *)peer->info);
    else if (peer->job.routine == QR)
        NVIDIA(cusolverDnXgeqrf, peer->solver, peer->parameters, n, n, CUDA_R_64F, result, n,
               CUDA_R_64F, (void *)peer->vector, CUDA_R_64F, (void *)peer->device_work,
               peer->device_work_bytes, peer->host_work, peer->host_work_bytes, (int *)peer->info);
    else
        NVIDIA(cublasDgemm, peer->blas, CUBLAS_OP_N, CUBLAS_OP_N, (int)n, (int)n, (int)n, &one,
               (double *)peer->matrices[LEFT], (int)n, (double *)peer->matrices[RIGHT], (int)n,
               &one, result, (int)n);
}

static double when_finished(const struct resident *peer)
{
    NVIDIA(cuStreamSynchronize, peer->stream);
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
               peer->stream);
    const double uploaded = when_finished(peer);
    compute(peer);
    const double computed = when_finished(peer);
    NVIDIA(cuMemcpyDtoHAsync, job->arrays[RESULT], peer->matrices[RESULT], matrix_bytes(job),
           peer->stream);
    if (job->routine == LU)
        NVIDIA(cuMemcpyDtoHAsync, job->pivots, peer->vector, (size_t)n * sizeof *job->pivots,
               peer->stream);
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
    out->info = device_create(sizeof(int));
    NVIDIA(cuStreamCreate, &out->stream, CU_STREAM_NON_BLOCKING);
    NVIDIA(cublasCreate, &out->blas);
    NVIDIA(cublasSetStream, out->blas, out->stream);
    NVIDIA(cusolverDnCreate, &out->solver);
    NVIDIA(cusolverDnSetStream, out->solver, out->stream);
    NVIDIA(cusolverDnCreateParams, &out->parameters);
    allocate_workspace(out);
}

void resident_close(struct resident *peer)
{
    NVIDIA(cusolverDnDestroyParams, peer->parameters);
    NVIDIA(cusolverDnDestroy, peer->solver);
    NVIDIA(cublasDestroy, peer->blas);
    NVIDIA(cuStreamDestroy, peer->stream);
    NVIDIA(cuMemFree, peer->device_work);
    NVIDIA(cuMemFree, peer->info);
    NVIDIA(cuMemFree, peer->vector);
    for (int i = 0; i < routines[peer->job.routine].operands; i++)
        NVIDIA(cuMemFree, peer->matrices[i]);
    free(peer->host_work);
    pinned_job_destroy(&peer->job);
}
