/* Which MPI a program uses, and so which of the MPI shims it needs. */
#ifndef SLUICE_CLI_RUN_MPI_H
#define SLUICE_CLI_RUN_MPI_H

#include "run_program.h"

/* Have the program load the shim of its MPI, if it has one. A failure gives cause and remedy. */
sluice_status add_mpi_shim(const struct program *program, bool *has_shim);

/* A line about each MPI's shim, for `sluice info`; false after the last. */
bool describe_mpi_shim(size_t index, char *text, size_t capacity);

#endif
