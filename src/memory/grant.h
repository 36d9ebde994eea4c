/* Grants: memory for one operation, all or nothing, in program order. */
#ifndef SLUICE_MEMORY_GRANT_H
#define SLUICE_MEMORY_GRANT_H

#include "memory/memory.h"

struct claim {
    struct datum *datum;
    bool reads, writes;
    struct copy *copy; /* the answer */
};

/*
 * Give each claim a copy at `place`, evicting others and queueing moves as needed. The operation
 * that uses them must be queued next. After a failure every datum still has its value.
 */
sluice_status grant(struct memory *memory, int place, struct claim claims[], int count);

/* Fails, naming the budget that would do, if the claims could not fit even an empty tier. */
sluice_status grant_check(struct memory *memory, int place, const struct claim claims[], int count);
/* The same for `count` tiles of one size. */
sluice_status grant_check_tiles(struct memory *memory, int place, int64_t bytes, int count);

/* As grant(), with the claim's copy packed in host memory, to be sent or received. */
sluice_status grant_message(struct memory *memory, struct claim *claim);
/* Call it once the transfer is queued. */
void grant_message_end(struct memory *memory, const struct claim *claim);

#endif
