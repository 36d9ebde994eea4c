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

/* As grant(), with the claim's copy packed in host memory, to be sent or received. */
sluice_status grant_message(struct memory *memory, struct claim *claim);
/* Call it once the transfer is queued. */
void grant_message_end(struct memory *memory, const struct claim *claim);

/* Bring the caller's array, if the datum has one, up to date. */
sluice_status datum_write_back(struct memory *memory, struct datum *datum);
/* Make the datum's copies the first to be evicted, but for the one at `place`. */
void datum_demote(struct memory *memory, struct datum *datum, int place);

#endif
