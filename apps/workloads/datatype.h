/* A workload as an MPI datatype, built by MPI's own constructors. */
#ifndef WORKLOADS_DATATYPE_H
#define WORKLOADS_DATATYPE_H

#include "workloads/workload.h"

#include <mpi.h>

/* It is committed. Free it with MPI_Type_free. MPI's own errors end the job. */
sluice_status datatype_create(const struct workload *workload, MPI_Datatype *out);

#ifdef OPEN_MPI
#define NAME_OF_MPI "Open MPI"
#else
#define NAME_OF_MPI "MPICH"
#endif

#endif
