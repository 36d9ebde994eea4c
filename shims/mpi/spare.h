/* Host memory for staging. It is lent again, as a fresh page costs more than its copy. */
#ifndef SHIM_SPARE_H
#define SHIM_SPARE_H

#include "shim.h"

enum { SPARE_MOST_BYTES = 256 << 20 };

/* MPI moves more than that in pieces, and the program may have no room for a whole copy. */
static inline bool spare_affords(int64_t bytes)
{
    return bytes <= SPARE_MOST_BYTES || shim.host_packing == PACK_ALWAYS;
}

/* The caller holds the lock. NULL means that there is no memory. */
void *spare_borrow(int64_t bytes);
void spare_give_back(void *memory, int64_t bytes);
void spares_free(void);

#endif
