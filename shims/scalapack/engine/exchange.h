/*
 * Moving rows within a process column, and columns within a process row. Each goes a strip at a
 * time, and packs all that leaves the strip before anything arrives, so it works in place.
 */
#ifndef SCALAPACK_EXCHANGE_H
#define SCALAPACK_EXCHANGE_H

#include "engine/route.h"

struct array {
    char *data;
    int64_t ld;
};

/* A local matrix. Beyond `rows` it continues in `below`, and else beyond `cols` in `beside`. */
struct store {
    struct array main, below, beside;
    int64_t rows, cols;
};

/* From this element on, up to the end of its array. */
struct array store_at(const struct store *store, int64_t size, int64_t row, int64_t col);

struct exchange {
    const struct job *job;
    char *outgoing, *incoming;
    int64_t capacity; /* of each, in elements */
    int *counts;      /* room for the four arrays of an MPI_Alltoallv */
};

struct exchange exchange_allocate(struct job *job, const struct route *rows,
                                  const struct route *cols);

/* One of a move's two ends. */
struct terminal {
    const struct route_end *end;
    const struct store *store;
};

/* Move the route's rows, in the first `cols` local columns. No store may continue `beside`. */
void exchange_rows(const struct exchange *exchange, const struct route *route, struct terminal from,
                   struct terminal to, int64_t cols);

/* Move the route's columns, in the local rows from `top` to `bottom`, which one array holds. */
void exchange_columns(const struct exchange *exchange, const struct route *route,
                      struct terminal from, struct terminal to, int64_t top, int64_t bottom);

#endif
