/*
 * What each runtime under test implements. Linked with runner.c, each is a program of its own, so
 * that none spins or binds threads while another is timed.
 */
#ifndef BENCH_TASKS_RUNTIME_H
#define BENCH_TASKS_RUNTIME_H

#include "tasks/graph.h"

#include <stdbool.h>

struct runtime;

/* Start the workers and register the graph's data. */
struct runtime *runtime_start(const struct graph *graph);

/*
 * Submit `count` tasks, going round the graph's list, and wait for them. Their bodies are empty,
 * or else call graph_update(). Returns the seconds from the first submit to the end of the wait.
 */
double runtime_run(struct runtime *runtime, int64_t count, bool empty);

/* Leaves the graph's data current. */
void runtime_stop(struct runtime *runtime);

#endif
