/* The task graphs, as plain lists, so that every runtime is given exactly the same tasks. */
#ifndef BENCH_TASKS_GRAPH_H
#define BENCH_TASKS_GRAPH_H

#include <stdint.h>

enum shape { INDEPENDENT, CHAIN, CHOLESKY, SHAPES };
enum { MAX_TILES = 1000 };

extern const char *const shape_names[SHAPES];

/* A task updates one datum and reads up to two others. A datum is one 64-bit word. */
struct graph_task {
    int updated;
    int reads, read[2];
};

struct graph {
    struct graph_task *tasks;
    int task_count;
    uint64_t *data;
    int data_count;
};

/* Every shape has as many tasks as the Cholesky factorization of `tiles` x `tiles` tiles. */
int graph_task_count(int tiles);

struct graph graph_create(enum shape shape, int tiles);
void graph_destroy(struct graph *graph);

/* The task after `task`; the first follows the last. */
static inline const struct graph_task *graph_next(const struct graph *graph,
                                                  const struct graph_task *task)
{
    return task + 1 < graph->tasks + graph->task_count ? task + 1 : graph->tasks;
}

/* What a task does in the checked pass. The result changes if tasks run out of order. */
void graph_update(uint64_t *updated, uint64_t first_read, uint64_t second_read);

/* Run one task of the checked pass on the graph's own data. */
void graph_run_task(const struct graph *graph, const struct graph_task *task);

#endif
