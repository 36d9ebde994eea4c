/* Comes before the sources that the shim shares with libsluice_mpi, whose calls it must look up. */
#ifndef SHIM_BORROWED_H
#define SHIM_BORROWED_H

#include "real.h"

#endif
