/* Whether MPI takes GPU memory. A wrong yes would crash, so it is no unless MPI says yes. */
#include "net/mpi/program_mpi.h"

#include <stdlib.h>

static bool is_set_to(const char *variable, const char *wanted)
{
    const char *value = getenv(variable);
    return value && strcmp(value, wanted) == 0;
}

bool sluice_mpi_is_cuda_aware(void)
{
    if (is_set_to("SLUICE_MPI_CUDA", "0"))
        return false;
    if (is_set_to("SLUICE_MPI_CUDA", "1"))
        return true;
    if (!mpi_has(REAL(Initialized)) || mpi_has(REAL(Finalized)))
        return false;
    if (mpi_calls_itself("CRAY MPICH"))
        return is_set_to("MPICH_GPU_SUPPORT_ENABLED", "1");
    int (*const query)(void) = mpi_extension("MPIX_Query_cuda_support");
    return query && query() == 1;
}
