/* A library through which a program depends on MPI, and which says when it starts. */
#include <mpi.h>
#include <stdio.h>

__attribute__((constructor)) static void start(void)
{
    int is_initialized = 0;
    MPI_Initialized(&is_initialized);
    puts("the solver starts");
}
