/* Any MPI can use managed memory, so a program that gives it some must never be refused. */
#ifndef SHIM_MANAGED_H
#define SHIM_MANAGED_H

#include <stdbool.h>

/* Whether the address is on the host, or in managed memory. */
bool cpu_reaches(const void *address);

#endif
