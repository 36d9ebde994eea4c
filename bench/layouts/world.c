#include "layouts/world.h"

#include <mpi.h>
#include <stdlib.h>

void start_world_of_one(void)
{
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    setenv("UCX_TLS", "self,posix", 0);
    MPI_Init(NULL, NULL);
}
