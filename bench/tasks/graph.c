#include "tasks/graph.h"

#include "support/program.h"

#include <stdlib.h>

const char *const shape_names[SHAPES] = {"independent", "chain", "cholesky"};

int graph_task_count(int tiles)
{
    return tiles * (tiles + 1) * (tiles + 2) / 6;
}

/* The datum of tile (i, j) in a lower triangle. */
static int tile(int i, int j)
{
    return i * (i + 1) / 2 + j;
}

static void list_cholesky(int tiles, struct graph_task *next)
{
    for (int k = 0; k < tiles; k++) {
        *next++ = (struct graph_task){.updated = tile(k, k)};
        for (int i = k + 1; i < tiles; i++)
            *next++ = (struct graph_task){tile(i, k), 1, {tile(k, k)}};
        for (int j = k + 1; j < tiles; j++) {
            *next++ = (struct graph_task){tile(j, j), 1, {tile(j, k)}};
            for (int i = j + 1; i < tiles; i++)
                *next++ = (struct graph_task){tile(i, j), 2, {tile(i, k), tile(j, k)}};
        }
    }
}

struct graph graph_create(enum shape shape, int tiles)
{
    struct graph graph = {.task_count = graph_task_count(tiles)};
    graph.tasks = allocate(graph.task_count, sizeof *graph.tasks);
    if (shape == CHOLESKY) {
        graph.data_count = tile(tiles, 0);
        list_cholesky(tiles, graph.tasks);
    } else {
        graph.data_count = shape == CHAIN ? 1 : graph.task_count;
        for (int t = 0; t < graph.task_count; t++)
            graph.tasks[t].updated = shape == CHAIN ? 0 : t;
    }
    graph.data = allocate(graph.data_count, sizeof *graph.data);
    for (int d = 0; d < graph.data_count; d++)
        graph.data[d] = (uint64_t)d;
    return graph;
}

void graph_destroy(struct graph *graph)
{
    free(graph->tasks);
    free(graph->data);
}

void graph_update(uint64_t *updated, uint64_t first_read, uint64_t second_read)
{
    *updated = *updated * UINT64_C(6364136223846793005) + 3 * first_read + 5 * second_read + 1;
}

void graph_run_task(const struct graph *graph, const struct graph_task *task)
{
    graph_update(&graph->data[task->updated], task->reads > 0 ? graph->data[task->read[0]] : 0,
                 task->reads > 1 ? graph->data[task->read[1]] : 0);
}
