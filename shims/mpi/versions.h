/* Wrappers that keep a definition only if this MPI has the call. */
#ifndef SHIM_VERSIONS_H
#define SHIM_VERSIONS_H

#include "real.h"

#if MPI_VERSION >= 4
#define SINCE_MPI_4(...) __VA_ARGS__
#else
#define SINCE_MPI_4(...)
#endif

#if HAS_MPI_4_1
#define SINCE_MPI_4_1(...) __VA_ARGS__
#else
#define SINCE_MPI_4_1(...)
#endif

/* Open MPI 5 calls itself MPI 3.1, and has all of MPI 4 but its large counts. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define SINCE_MPI_4_OR_OPEN_MPI_5(...) __VA_ARGS__
#else
#define SINCE_MPI_4_OR_OPEN_MPI_5(...)
#endif

/* Open MPI 4 has the persistent collectives as an extension, named MPIX_. */
#if OMPI_MAJOR_VERSION == 4
#include <mpi-ext.h>
#endif
#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
#define AS_OPEN_MPI_EXTENSION(...) __VA_ARGS__
#else
#define AS_OPEN_MPI_EXTENSION(...)
#endif

#endif
