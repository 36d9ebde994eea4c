/* Ctrl-C, and its kin from a launcher or a lost terminal. */
#ifndef SLUICE_CLI_INTERRUPT_H
#define SLUICE_CLI_INTERRUPT_H

#include <stdbool.h>

/*
 * Have SIGINT, SIGTERM and SIGHUP remove the files that are not whole yet, and then end the process
 * as they usually do. One that is ignored stays so. Only rank 0 writes files that have names.
 */
void interrupt_prepare(bool is_first_rank);

#endif
