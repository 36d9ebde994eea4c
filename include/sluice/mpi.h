/* Flows for programs that call MPI themselves. Link libsluice_mpi, built for the same MPI. */
#ifndef SLUICE_MPI_H
#define SLUICE_MPI_H

#include <mpi.h>
#include <sluice/flow.h>

SLUICE_BEGIN_DECLS

/**
 * As sluice_flow_create(), on all ranks of `comm`, which it duplicates. Collective.
 *
 * Any thread level will do. Below MPI_THREAD_MULTIPLE, transfers advance only on the calling
 * thread, inside Sluice's calls; so wait for the flow before an MPI call of your own that blocks.
 * Destroy the flow before MPI_Finalize.
 */
SLUICE_API sluice_status sluice_flow_create_mpi(MPI_Comm comm, const char *const settings[],
                                                sluice_flow **out);

SLUICE_END_DECLS
#endif
