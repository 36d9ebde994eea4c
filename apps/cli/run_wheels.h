/* The wheels of NumPy and SciPy, whose private BLAS no shim can reach. */
#ifndef SLUICE_CLI_RUN_WHEELS_H
#define SLUICE_CLI_RUN_WHEELS_H

#include "run_program.h"

/* Fails, with cause and remedy, if the program is a Python that would import such a wheel. */
sluice_status check_wheels(const struct program *program);

#endif
