#include "engine/exchange.h"

#include <string.h>

/* A strip should stay in the cache, and a strip of rows should have whole cache lines. */
enum { STRIP_BYTES = 1 << 20, LEAST_STRIP_HEIGHT_BYTES = 256 };

struct array store_at(const struct store *store, int64_t size, int64_t row, int64_t col)
{
    struct array array = store->main;
    if (row >= store->rows) {
        array = store->below;
        row -= store->rows;
    } else if (col >= store->cols) {
        array = store->beside;
        col -= store->cols;
    }
    array.data += (row + col * array.ld) * size;
    return array;
}

struct exchange exchange_allocate(struct job *job, const struct route *rows,
                                  const struct route *cols)
{
    const int64_t wanted = greater(STRIP_BYTES, cols->most * LEAST_STRIP_HEIGHT_BYTES) / job->size;
    const int64_t useful = lesser(lesser(wanted, rows->most * cols->most), INT32_MAX);
    const int64_t capacity = greater(useful, greater(rows->most, cols->most));
    const int64_t peers = greater(rows->tiled.processes, cols->tiled.processes);
    return (struct exchange){job, job_allocate(job, capacity, job->size),
                             job_allocate(job, capacity, job->size), capacity,
                             job_allocate(job, 4 * peers, sizeof(int))};
}

/* `count` lines from `first` on, across the direction in which the route moves things. */
struct strip {
    int64_t first, count, size;
};

/* Copy between `packed` and the strip's elements at these indices. */
typedef void packer(const struct store *store, struct strip strip, const int32_t indices[],
                    int64_t count, char *packed, bool unpacks);

static inline void copy(char *packed, char *stored, int64_t bytes, bool unpacks)
{
    memcpy(unpacks ? stored : packed, unpacks ? packed : stored, (size_t)bytes);
}

/* Inlined with a constant size and direction, it moves an element in one instruction. */
__attribute__((always_inline)) static inline void
pack_elements(const struct store *store, struct strip strip, const int32_t indices[], int64_t count,
              char *packed, int64_t size, bool unpacks)
{
    const int64_t rows = store->rows;
    for (int64_t col = strip.first; col < strip.first + strip.count; col++) {
        char *upper = store->main.data + col * store->main.ld * size;
        char *lower = store->below.data + col * store->below.ld * size;
        for (int64_t i = 0; i < count; i++, packed += size) {
            const int64_t row = indices[i];
            copy(packed, row < rows ? upper + row * size : lower + (row - rows) * size, size,
                 unpacks);
        }
    }
}

__attribute__((always_inline)) static inline void
pack_by_size(const struct store *store, struct strip strip, const int32_t indices[], int64_t count,
             char *packed, bool unpacks)
{
    if (strip.size == 4)
        pack_elements(store, strip, indices, count, packed, 4, unpacks);
    else if (strip.size == 8)
        pack_elements(store, strip, indices, count, packed, 8, unpacks);
    else
        pack_elements(store, strip, indices, count, packed, 16, unpacks);
}

static void pack_rows(const struct store *store, struct strip strip, const int32_t indices[],
                      int64_t count, char *packed, bool unpacks)
{
    if (unpacks)
        pack_by_size(store, strip, indices, count, packed, true);
    else
        pack_by_size(store, strip, indices, count, packed, false);
}

static void pack_columns(const struct store *store, struct strip strip, const int32_t indices[],
                         int64_t count, char *packed, bool unpacks)
{
    const int64_t bytes = strip.count * strip.size;
    for (int64_t i = 0; i < count; i++)
        copy(packed + i * bytes, store_at(store, strip.size, strip.first, indices[i]).data, bytes,
             unpacks);
}

static void move_strip(const struct exchange *exchange, const struct route *route,
                       struct terminal from, struct terminal to, struct strip strip, packer *pack)
{
    const int peers = route->tiled.processes;
    const int me = route->tiled.me;
    const int lines = (int)strip.count;
    int *sent = exchange->counts;
    int *sent_at = sent + peers;
    int *received = sent_at + peers;
    int *received_at = received + peers;

    for (int peer = 0; peer < peers; peer++) {
        const int *out = from.end->starts + peer;
        const int *in = to.end->starts + peer;
        sent_at[peer] = out[0] * lines;
        received_at[peer] = in[0] * lines;
        sent[peer] = peer == me ? 0 : (out[1] - out[0]) * lines;
        received[peer] = peer == me ? 0 : (in[1] - in[0]) * lines;
        pack(from.store, strip, from.end->indices + out[0], out[1] - out[0],
             exchange->outgoing + sent_at[peer] * strip.size, false);
    }
    MPI_Alltoallv(exchange->outgoing, sent, sent_at, exchange->job->element, exchange->incoming,
                  received, received_at, exchange->job->element, route->comm);
    for (int peer = 0; peer < peers; peer++) {
        const int *in = to.end->starts + peer;
        char *packed = peer == me ? exchange->outgoing + sent_at[me] * strip.size
                                  : exchange->incoming + received_at[peer] * strip.size;
        pack(to.store, strip, to.end->indices + in[0], in[1] - in[0], packed, true);
    }
}

static void move(const struct exchange *exchange, const struct route *route, struct terminal from,
                 struct terminal to, int64_t first, int64_t end, packer *pack)
{
    const int64_t step = exchange->capacity / route->most;
    for (; !route->is_idle && first < end; first += step)
        move_strip(exchange, route, from, to,
                   (struct strip){first, lesser(step, end - first), exchange->job->size}, pack);
}

void exchange_rows(const struct exchange *exchange, const struct route *route, struct terminal from,
                   struct terminal to, int64_t cols)
{
    move(exchange, route, from, to, 0, cols, pack_rows);
}

void exchange_columns(const struct exchange *exchange, const struct route *route,
                      struct terminal from, struct terminal to, int64_t top, int64_t bottom)
{
    move(exchange, route, from, to, top, bottom, pack_columns);
}
