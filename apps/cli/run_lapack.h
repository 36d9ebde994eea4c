/* Whether a program needs the LAPACK and ScaLAPACK shims. A failure gives cause and remedy. */
#ifndef SLUICE_CLI_RUN_LAPACK_H
#define SLUICE_CLI_RUN_LAPACK_H

#include "run_program.h"

#define LAPACK_SHIM "lapack"

/* Have the program load the shim if it links that library, or may load it later. */
sluice_status add_lapack_shim(const struct program *program, bool *has_shim);
sluice_status add_scalapack_shim(const struct program *program, bool *has_shim);

/* Fails if the program holds some of the routines itself, and takes others from a library. */
sluice_status check_partly_static_lapack(const struct program *program);

/* Whether the library is a BLAS that has its routines only under other names than the usual. */
bool is_renamed_blas(const char *library);

#endif
