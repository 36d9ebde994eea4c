/* The real MPI, in a process that has the shim. */
#ifndef BENCH_LAYOUTS_BENEATH_H
#define BENCH_LAYOUTS_BENEATH_H

#include <mpi.h>

/* The MPI library's own function. It ends the program if no shim stands in front of that. */
void *beneath_shim(const char *name);
#define REAL(call) ((__typeof__(MPI_##call) *)beneath_shim("MPI_" #call))

#endif
