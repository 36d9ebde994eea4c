/* Ctrl-C, and its kin from a launcher or a lost terminal. */
#ifndef SLUICE_CLI_INTERRUPT_H
#define SLUICE_CLI_INTERRUPT_H

#include <stdbool.h>

/*
 * Have SIGINT, SIGTERM and SIGHUP remove the files that are not whole yet, and then end the process
 * as they usually do. One that is ignored stays so. Rank 0, which writes the results, ends first.
 */
void interrupt_prepare(bool is_first_rank);

#endif
