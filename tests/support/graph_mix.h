/* The arithmetic of a random graph's tasks, for the serial answer, for cores and for GPUs. */
#ifndef SLUICE_TESTS_GRAPH_MIX_H
#define SLUICE_TESTS_GRAPH_MIX_H

#include <sluice/task.h>

#ifdef __CUDACC__
#define GRAPH_FUNCTION static inline __host__ __device__
#else
#define GRAPH_FUNCTION static inline
#endif

enum { GRAPH_MOST_TILES = 4 };

/* A task's SLUICE_VALUE. */
struct graph_task {
    uint64_t salt;
    int count;
    int kinds[GRAPH_MOST_TILES];
};

GRAPH_FUNCTION uint64_t graph_hash(uint64_t state, uint64_t value)
{
    state = (state ^ value) * 0x9e3779b97f4a7c15ULL;
    return state ^ (state >> 29);
}

GRAPH_FUNCTION int graph_is_inside(const sluice_tile *tile, int64_t row, int64_t col)
{
    return tile->part == SLUICE_FULL || (tile->part == SLUICE_LOWER ? row >= col : row <= col);
}

/* Every element that it writes depends on every element that it reads. */
GRAPH_FUNCTION void graph_mix(const struct graph_task *task, const sluice_tile tiles[])
{
    uint64_t state = task->salt;
    for (int kind = SLUICE_ARG_READ; kind <= SLUICE_ARG_WRITE; kind++) {
        for (int k = 0; k < task->count; k++) {
            const sluice_tile *tile = &tiles[k];
            for (int64_t at = 0; (task->kinds[k] & kind) && at < tile->rows * tile->cols; at++) {
                const int64_t row = at % tile->rows;
                const int64_t col = at / tile->rows;
                uint64_t *element = (uint64_t *)tile->data + row + col * tile->ld;
                if (!graph_is_inside(tile, row, col))
                    continue;
                state = graph_hash(state, kind == SLUICE_ARG_READ ? *element : 1);
                if (kind == SLUICE_ARG_WRITE)
                    *element = state;
            }
        }
    }
}

#endif
