#include "workloads/datatype.h"

#include <stdlib.h>

static sluice_status build_indexed(const struct step *step, MPI_Datatype element, MPI_Datatype *out)
{
    int *displacements = calloc((size_t)step->count, sizeof *displacements);
    if (!displacements)
        return sluice_fail(SLUICE_ENOMEM, "no memory for %d displacements", step->count);
    for (int i = 0; i < step->count; i++)
        displacements[i] = step->length * step->indices[i];
    MPI_Type_create_indexed_block(step->count, step->length, displacements, element, out);
    free(displacements);
    return SLUICE_OK;
}

static void build_struct(const struct step *step, const MPI_Datatype built[], MPI_Datatype *out)
{
    int lengths[MOST_MEMBERS] = {0};
    MPI_Aint offsets[MOST_MEMBERS] = {0};
    MPI_Datatype members[MOST_MEMBERS] = {0};
    for (int i = 0; i < step->count; i++) {
        lengths[i] = 1;
        offsets[i] = step->offsets[i];
        members[i] = built[step->members[i]];
    }
    MPI_Type_create_struct(step->count, lengths, offsets, members, out);
}

static sluice_status build_step(const struct step *step, const MPI_Datatype built[],
                                MPI_Datatype *out)
{
    MPI_Datatype element = built[step->element];
    switch (step->kind) {
    case STEP_FLOAT:
        *out = MPI_FLOAT;
        break;
    case STEP_DOUBLE:
        *out = MPI_DOUBLE;
        break;
    case STEP_CONTIGUOUS:
        MPI_Type_contiguous(step->count, element, out);
        break;
    case STEP_VECTOR:
        MPI_Type_vector(step->count, step->length, (int)step->stride, element, out);
        break;
    case STEP_HVECTOR:
        MPI_Type_create_hvector(step->count, step->length, step->stride, element, out);
        break;
    case STEP_INDEXED_BLOCK:
        return build_indexed(step, element, out);
    case STEP_SUBARRAY:
        MPI_Type_create_subarray(3, step->sizes, step->box, step->starts, MPI_ORDER_FORTRAN,
                                 element, out);
        break;
    case STEP_RESIZED:
        MPI_Type_create_resized(element, 0, step->stride, out);
        break;
    case STEP_STRUCT:
        build_struct(step, built, out);
    }
    return SLUICE_OK;
}

sluice_status datatype_create(const struct workload *workload, MPI_Datatype *out)
{
    MPI_Datatype built[MOST_STEPS] = {0};
    const int last = workload->step_count - 1;
    sluice_status status = SLUICE_OK;
    for (int i = 0; !status && i <= last; i++)
        status = build_step(&workload->steps[i], built, i < last ? &built[i] : out);
    if (!status)
        MPI_Type_commit(out);
    for (int i = 0; i < last; i++)
        if (built[i] && built[i] != MPI_FLOAT && built[i] != MPI_DOUBLE)
            MPI_Type_free(&built[i]);
    return status;
}
