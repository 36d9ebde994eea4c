/* How packed bytes are named to MPI. They match any datatype that a peer without the shim uses. */
#ifndef SHIM_WIRE_H
#define SHIM_WIRE_H

#include "real.h"

#include <stdint.h>

/* So many MPI_PACKED; or, beyond what an int counts, one element of a type of exactly that size. */
struct wire {
    int count;
    MPI_Datatype type;
    bool owns_type;
};

/* Returns an MPI error code, for which MPI has called its handler. */
int wire_open(int64_t bytes, struct wire *out);

/* The program's own count and type, for a call that takes an int. */
int wire_open_unpacked(MPI_Count count, MPI_Datatype type, struct wire *out);

/* As soon as MPI has been given the type. A wire that is all zeros is allowed. */
void wire_close(struct wire *wire);

#endif
