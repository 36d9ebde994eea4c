/* The routines of cuSOLVER behind one call, and their workspace on the host. */
#include "device/cuda/gpu.h"

#include "base/status.h"

#include <stdlib.h>

struct host_workspace {
    struct host_workspace *next;
    max_align_t bytes[];
};

static const char *const names[] = {
    [SOLVER_POTRF] = "potrf", [SOLVER_GETRF] = "getrf", [SOLVER_GEQRF] = "geqrf"};

void host_scratch_free(struct host_scratch *scratch)
{
    while (scratch->first) {
        struct host_workspace *next = scratch->first->next;
        free(scratch->first);
        scratch->first = next;
    }
    scratch->is_marked = false;
}

/* A slot gets new work only after its mark has passed. */
static void *host_scratch_take(struct host_scratch *scratch, size_t bytes)
{
    if (scratch->is_marked)
        host_scratch_free(scratch);
    struct host_workspace *taken = malloc(sizeof *taken + bytes);
    if (!taken)
        return NULL;
    taken->next = scratch->first;
    scratch->first = taken;
    return taken->bytes;
}

sluice_status solver_measure(const struct gpu *gpu, int lane, struct solver_call *call)
{
    const struct gpu_lane *on = &gpu->lanes[lane];
    const sluice_tile *A = &call->A;
    const cudaDataType type = cuda_types[A->type].data_type;
    cusolverStatus_t result;
    if (call->routine == SOLVER_POTRF)
        result = gpu->cusolver.potrf_sizes(on->solver, on->solver_params, CUBLAS_FILL_MODE_LOWER,
                                           A->rows, type, A->data, A->ld, type, &call->device_bytes,
                                           &call->host_bytes);
    else if (call->routine == SOLVER_GETRF)
        result =
            gpu->cusolver.getrf_sizes(on->solver, on->solver_params, A->rows, A->cols, type,
                                      A->data, A->ld, type, &call->device_bytes, &call->host_bytes);
    else
        result = gpu->cusolver.geqrf_sizes(on->solver, on->solver_params, A->rows, A->cols, type,
                                           A->data, A->ld, type, call->vector, type,
                                           &call->device_bytes, &call->host_bytes);
    return cusolver_check(result, names[call->routine]);
}

sluice_status solver_queue(struct gpu *gpu, int lane, int slot, struct solver_call call,
                           void *workspace)
{
    if (solver_measure(gpu, lane, &call))
        return SLUICE_EDEVICE;
    struct gpu_lane *on = &gpu->lanes[lane];
    void *host =
        call.host_bytes ? host_scratch_take(&on->host_scratch[slot], call.host_bytes) : NULL;
    if (call.host_bytes && !host)
        return fail_memory("cuSOLVER's workspace");

    const sluice_tile *A = &call.A;
    const cudaDataType type = cuda_types[A->type].data_type;
    cusolverStatus_t result;
    if (call.routine == SOLVER_POTRF)
        result = gpu->cusolver.potrf(on->solver, on->solver_params, CUBLAS_FILL_MODE_LOWER, A->rows,
                                     type, A->data, A->ld, type, workspace, call.device_bytes, host,
                                     call.host_bytes, call.info);
    else if (call.routine == SOLVER_GETRF)
        result = gpu->cusolver.getrf(on->solver, on->solver_params, A->rows, A->cols, type, A->data,
                                     A->ld, call.vector, type, workspace, call.device_bytes, host,
                                     call.host_bytes, call.info);
    else
        result = gpu->cusolver.geqrf(on->solver, on->solver_params, A->rows, A->cols, type, A->data,
                                     A->ld, type, call.vector, type, workspace, call.device_bytes,
                                     host, call.host_bytes, call.info);
    return cusolver_check(result, names[call.routine]);
}
