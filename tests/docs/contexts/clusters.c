/* thorough: mpicc $FLAGS THIS -lsluice_mpi $LINK && mpirun -n 2 ./a.out 2>&1 | diff - /dev/null */
#include "../context.h"

#include "clusters/programs-that-call-mpi.definitions"

int main(int argc, char **argv)
{
    MPI_Comm comm = MPI_COMM_WORLD;
#include "clusters/programs-that-call-mpi.statements"
}
