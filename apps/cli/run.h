/* sluice run: start a program with the shims that it needs. */
#ifndef SLUICE_CLI_RUN_H
#define SLUICE_CLI_RUN_H

#include <stdbool.h>

/*
 * If the command is `run`, become the program, or say why not and exit. Otherwise return.
 * It runs before any library is initialised, so what it calls must not use <ctype.h> or BLAS.
 */
void run_if_asked(int argc, char *argv[]);

/* Whether a program's name is that of mpirun, srun or their like. */
bool is_launcher(const char *name);

#endif
