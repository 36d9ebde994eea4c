/* Whether MPI takes GPU memory. A wrong yes would crash, so it is no unless MPI says yes. */
#include "net/mpi/program_mpi.h"

#include <stdlib.h>

static bool is_set_to(const char *variable, const char *wanted)
{
    const char *value = getenv(variable);
    return value && strcmp(value, wanted) == 0;
}

/* MPICH has both calls, and before version 4 the common one fails an assertion. */
static bool mpi_says_yes(void)
{
    enum { KIND_CUDA = 0 };
    int (*const query_kind)(int, int *) = mpi_extension("MPIX_GPU_query_support");
    int is_supported = 0;
    if (query_kind)
        return query_kind(KIND_CUDA, &is_supported) == MPI_SUCCESS && is_supported;
    int (*const query)(void) = mpi_extension("MPIX_Query_cuda_support");
    return query && query() == 1;
}

/* Open MPI 4 answers by how it was built, although a parameter may have turned CUDA off. */
static bool is_switched_off(void)
{
    const bool *is_built = mpi_extension("opal_built_with_cuda_support");
    const bool *is_on = mpi_extension("opal_cuda_support");
    return is_built && is_on && *is_built && !*is_on;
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
    return mpi_says_yes() && !is_switched_off();
}
