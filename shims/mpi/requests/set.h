/*
 * The requests of ours in an array that also holds native and null ones. While the set is open they
 * are MPI_REQUEST_NULL in the array, so the real MPI can serve the rest at their own indices.
 */
#ifndef SHIM_SET_H
#define SHIM_SET_H

#include "request.h"

struct set {
    int count;
    MPI_Request *handles;
    struct request *first; /* in the order of the array */
};

bool set_gather(struct set *set, struct call *call, int count, MPI_Request handles[]);

/* False if none is ours; the set then needs no closing. */
static inline bool set_open(struct set *set, struct call *call, int count, MPI_Request handles[])
{
    return shim.handles && handles && set_gather(set, call, count, handles);
}

/* Put the handles back that were not retired. Returns `code`. */
int set_close(struct set *set, int code);

struct census {
    int active, finished; /* the finished are among the active */
};

struct census set_count(const struct set *set);
struct census set_advance(struct set *set);

/* Retire the first that has finished, and give its index and its error code. False if none has. */
bool set_retire_next(struct set *set, int *index, MPI_Status *status, int *code);

#endif
