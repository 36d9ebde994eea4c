/* Host memory for staging. What comes back is lent again, as a fresh page costs more than its copy.
 */
#ifndef SHIM_SPARE_H
#define SHIM_SPARE_H

#include <stdint.h>

enum { SPARE_MOST_BYTES = 256 << 20 };

/* The caller holds the lock. NULL means that there is no memory. */
void *spare_borrow(int64_t bytes);
void spare_give_back(void *memory, int64_t bytes);
void spares_free(void);

#endif
