#include "engine/job.h"

#include "lapack/engine/machine.h"
#include "lapack/shared.h"

#include <stdlib.h>

struct allocation {
    struct allocation *next;
    _Alignas(max_align_t) char bytes[];
};

struct job job_open(const struct team *team, struct call *call)
{
    MPI_Datatype single = is_complex(call->type) ? MPI_C_FLOAT_COMPLEX : MPI_FLOAT;
    MPI_Datatype twice = is_complex(call->type) ? MPI_C_DOUBLE_COMPLEX : MPI_DOUBLE;
    return (struct job){.call = call,
                        .team = team,
                        .flow = team->flow,
                        .size = element_bytes(call->type),
                        .element = is_single(call->type) ? single : twice};
}

void *job_allocate(struct job *job, int64_t count, int64_t size)
{
    const double bytes = (double)count * (double)size;
    struct allocation *allocation =
        bytes < 0x1p60 ? malloc(sizeof *allocation + (size_t)(count * size)) : NULL;
    if (!allocation) {
        job->is_declined = true;
        return NULL;
    }
    allocation->next = job->allocations;
    job->allocations = allocation;
    job->bytes += bytes;
    return allocation->bytes;
}

bool job_begin(struct job *job)
{
    /* Choosing a tile fails the flow if its budget is too small. */
    const bool is_sound = sluice_wait(job->flow) == SLUICE_OK;
    /* The budget is from the flow's start, and the program may have grown since. */
    const bool fits = job->call->is_forced ||
                      job->bytes <= (double)lesser(job->team->host_room, machine_free_memory());
    return all_agree(job->team->all, is_sound && fits && !job->is_declined);
}

void job_check(const struct job *job, sluice_status status)
{
    enum { RESOURCE_FAILED = 3 };
    if (!status)
        return;
    sluice_shim_say("a ScaLAPACK call failed midway: %s", sluice_error_message());
    MPI_Abort(job->team->all, RESOURCE_FAILED);
}

void job_close(struct job *job)
{
    while (job->allocations) {
        struct allocation *next = job->allocations->next;
        free(job->allocations);
        job->allocations = next;
    }
}
