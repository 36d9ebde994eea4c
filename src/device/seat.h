/*
 * The setting gpu-ranks: a process needs one of a GPU's seats to open it. Processes that know
 * nothing of each other compete for them, and a process's flows share one.
 */
#ifndef SLUICE_DEVICE_SEAT_H
#define SLUICE_DEVICE_SEAT_H

#include <sluice/status.h>

struct seat;

/* `*out` is NULL if other processes hold the first `seats`. It fails if there is no telling. */
sluice_status seat_take(const unsigned char uuid[16], int seats, struct seat **out);
/* NULL is allowed. */
void seat_leave(struct seat *seat);

#endif
