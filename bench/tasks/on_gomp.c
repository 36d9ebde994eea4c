/* OpenMP's `task depend`. Threads, binding and waiting come from the OMP_ variables. */
#include "support/program.h"
#include "tasks/runtime.h"

#include <stdlib.h>

struct runtime {
    const struct graph *graph;
};

struct runtime *runtime_start(const struct graph *graph)
{
    struct runtime *runtime = allocate(1, sizeof *runtime);
    runtime->graph = graph;
    return runtime;
}

static void body(const struct graph *graph, const struct graph_task *task)
{
    if (task)
        graph_run_task(graph, task);
}

static void submit(const struct graph *graph, const struct graph_task *task, bool empty)
{
    const struct graph_task *work = empty ? NULL : task;
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in their pragmas
    if (task->reads == 0) {
#pragma omp task depend(inout : graph->data[task->updated])
        body(graph, work);
    } else if (task->reads == 1) {
#pragma omp task depend(inout : graph->data[task->updated]) depend(in : graph->data[task->read[0]])
        body(graph, work);
    } else {
        // clang-format off
#pragma omp task depend(inout : graph->data[task->updated]) \
                 depend(in : graph->data[task->read[0]], graph->data[task->read[1]])
        // clang-format on
        body(graph, work);
    }
    // NOLINTEND(bugprone-branch-clone)
}

double runtime_run(struct runtime *runtime, int64_t count, bool empty)
{
    double seconds = 0;
#pragma omp parallel
#pragma omp single
    {
        const struct graph_task *task = runtime->graph->tasks;
        const double start = now();
        for (int64_t t = 0; t < count; t++, task = graph_next(runtime->graph, task))
            submit(runtime->graph, task, empty);
#pragma omp taskwait
        seconds = now() - start;
    }
    return seconds;
}

void runtime_stop(struct runtime *runtime)
{
    free(runtime);
}
