#include "gpu/xpotrf.h"

#include "support/program.h"

#include <stdio.h>

/* A triangle is copied in strips of this many columns, or fewer if the matrix is small. */
enum { STRIP = 256, LEAST_STRIPS = 8 };

enum direction { TO_GPU, TO_HOST };

static size_t matrix_bytes(const struct dense_problem *problem)
{
    return (size_t)(problem->n * problem->n) * sizeof(double);
}

static cublasFillMode_t fill_mode(sluice_part part)
{
    return part == SLUICE_LOWER ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

/* One workspace serves both triangles. */
static void allocate_workspace(struct xpotrf *solver)
{
    struct cusolver *cusolver = &solver->cusolver;
    const int64_t n = solver->problem->n;
    size_t device[2] = {0};
    size_t host[2] = {0};
    for (int i = 0; i < 2; i++)
        NVIDIA(cusolverDnXpotrf_bufferSize, cusolver->handle, cusolver->parameters,
               fill_mode(i ? SLUICE_UPPER : SLUICE_LOWER), n, CUDA_R_64F, (void *)solver->matrix, n,
               CUDA_R_64F, &device[i], &host[i]);
    cusolver_allocate_work(cusolver, device[device[1] > device[0]], host[host[1] > host[0]]);
}

bool xpotrf_open(const struct dense_problem *problem, struct xpotrf *out)
{
    *out = (struct xpotrf){.problem = problem};
    const CUresult allocated = nvidia.cuMemAlloc(&out->matrix, matrix_bytes(problem));
    if (allocated == CUDA_ERROR_OUT_OF_MEMORY)
        return false;
    nvidia_check((int)allocated, "cuMemAlloc");
    cusolver_open(&out->cusolver);
    allocate_workspace(out);
    return true;
}

void xpotrf_close(struct xpotrf *solver)
{
    cusolver_close(&solver->cusolver);
    NVIDIA(cuMemFree, solver->matrix);
}

static void copy_strip(const struct xpotrf_run *run, enum direction direction, int64_t first_col,
                       int64_t cols)
{
    const int64_t n = run->solver->problem->n;
    const int64_t first_row = run->part == SLUICE_LOWER ? first_col : 0;
    const int64_t end_row = run->part == SLUICE_LOWER ? n : first_col + cols;
    const size_t offset = (size_t)(first_row + first_col * n);
    double *host = run->array + offset;
    const CUdeviceptr device = run->solver->matrix + offset * sizeof(double);

    CUDA_MEMCPY2D copy = {.srcPitch = (size_t)n * sizeof(double),
                          .dstPitch = (size_t)n * sizeof(double),
                          .WidthInBytes = (size_t)(end_row - first_row) * sizeof(double),
                          .Height = (size_t)cols};
    if (direction == TO_GPU) {
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = host;
        copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.dstDevice = device;
    } else {
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = device;
        copy.dstMemoryType = CU_MEMORYTYPE_HOST;
        copy.dstHost = host;
    }
    NVIDIA(cuMemcpy2DAsync, &copy, run->solver->cusolver.stream);
}

/* Returns the seconds that it took. */
static double copy_matrix(const struct xpotrf_run *run, enum direction direction)
{
    const struct xpotrf *solver = run->solver;
    const int64_t n = solver->problem->n;
    const size_t bytes = matrix_bytes(solver->problem);
    const double start = now();
    if (run->copies != COPY_WHOLE) {
        const int64_t strip = n < STRIP * LEAST_STRIPS ? 1 + n / LEAST_STRIPS : STRIP;
        for (int64_t j = 0; j < n; j += strip)
            copy_strip(run, direction, j, n - j < strip ? n - j : strip);
    } else if (direction == TO_GPU) {
        NVIDIA(cuMemcpyHtoDAsync, solver->matrix, run->array, bytes, solver->cusolver.stream);
    } else {
        NVIDIA(cuMemcpyDtoHAsync, run->array, solver->matrix, bytes, solver->cusolver.stream);
    }
    NVIDIA(cuStreamSynchronize, solver->cusolver.stream);
    return now() - start;
}

/* Returns the seconds that it took. */
static double factor_resident(const struct xpotrf *solver, sluice_part part)
{
    const int64_t n = solver->problem->n;
    const double start = now();
    NVIDIA(cusolverDnXpotrf, solver->cusolver.handle, solver->cusolver.parameters, fill_mode(part),
           n, CUDA_R_64F, (void *)solver->matrix, n, CUDA_R_64F, CUSOLVER_WORK(&solver->cusolver));
    NVIDIA(cuStreamSynchronize, solver->cusolver.stream);
    return now() - start;
}

static double run_xpotrf(const void *context)
{
    const struct xpotrf_run *run = context;
    const struct dense_problem *problem = run->solver->problem;
    dense_problem_fill_array(problem, run->part, run->array);

    const double up = copy_matrix(run, TO_GPU);
    const double factoring = factor_resident(run->solver, run->part);
    const double down = copy_matrix(run, TO_HOST);

    dense_problem_check_factor(problem, run->part, run->array, "cusolverDnXpotrf");
    return dense_problem_rate(problem,
                              run->copies == COPY_NONE ? factoring : up + factoring + down);
}

void xpotrf_make_side(struct side *side, const struct xpotrf_run *run)
{
    static const char *const copies[] = {[COPY_WHOLE] = "whole copies",
                                         [COPY_TRIANGLE] = "triangle copies",
                                         [COPY_NONE] = "resident"};
    *side = (struct side){.run = run_xpotrf, .context = run};
    snprintf(side->name, sizeof side->name, "Xpotrf, %s, %s", part_name(run->part),
             copies[run->copies]);
}

sluice_part xpotrf_better_triangle(const struct xpotrf *solver, double *array, const char *filter)
{
    const struct xpotrf_run runs[] = {{solver, array, SLUICE_LOWER, COPY_NONE},
                                      {solver, array, SLUICE_UPPER, COPY_NONE}};
    struct side peers[COUNT_OF(runs)];
    for (int i = 0; i < COUNT_OF(runs); i++)
        xpotrf_make_side(&peers[i], &runs[i]);
    return runs[best_side(peers, COUNT_OF(peers), HIGHER, filter) - peers].part;
}
