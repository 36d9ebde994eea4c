/* A layer between the shim and MPI, whose packed form has a header as in a heterogeneous job. */
#include <dlfcn.h>
#include <mpi.h>

int PMPI_Pack_size(int incount, MPI_Datatype datatype, MPI_Comm comm, int *size)
{
    __typeof__(&PMPI_Pack_size) next = dlsym(RTLD_NEXT, "PMPI_Pack_size");
    const int code = next(incount, datatype, comm, size);
    *size += 8;
    return code;
}
