/* The scheduler and the number of workers come from STARPU_SCHED and STARPU_NCPU. */
#include "support/program.h"
#include "tasks/runtime.h"

#include <starpu.h>
#include <stdlib.h>

enum { MAX_BUFFERS = 3 };

struct runtime {
    const struct graph *graph;
    starpu_data_handle_t *handles;
    struct starpu_codelet codelets[2][MAX_BUFFERS]; /* by emptiness, then by data read */
};

static void do_nothing(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
}

static uint64_t *word(void *buffer)
{
    return (uint64_t *)STARPU_VARIABLE_GET_PTR(buffer);
}

static void update(void *buffers[], void *argument)
{
    (void)argument;
    const int count = starpu_task_get_current()->cl->nbuffers;
    graph_update(word(buffers[0]), count > 1 ? *word(buffers[1]) : 0,
                 count > 2 ? *word(buffers[2]) : 0);
}

struct runtime *runtime_start(const struct graph *graph)
{
    struct starpu_conf configuration;
    starpu_conf_init(&configuration);
    configuration.ncuda = configuration.nopencl = 0;
    if (starpu_init(&configuration) != 0)
        die("StarPU did not start");

    struct runtime *runtime = allocate(1, sizeof *runtime);
    runtime->graph = graph;
    runtime->handles = allocate(graph->data_count, sizeof(starpu_data_handle_t));
    for (int d = 0; d < graph->data_count; d++)
        starpu_variable_data_register(&runtime->handles[d], STARPU_MAIN_RAM,
                                      (uintptr_t)&graph->data[d], sizeof graph->data[d]);
    for (int empty = 0; empty < 2; empty++)
        for (int reads = 0; reads < MAX_BUFFERS; reads++)
            runtime->codelets[empty][reads] =
                (struct starpu_codelet){.cpu_funcs = {empty ? do_nothing : update},
                                        .nbuffers = 1 + reads,
                                        .modes = {STARPU_RW, reads > 0 ? STARPU_R : STARPU_NONE,
                                                  reads > 1 ? STARPU_R : STARPU_NONE}};
    return runtime;
}

/* Not starpu_task_insert(), which adds the cost of parsing its arguments. */
static void submit(struct runtime *runtime, const struct graph_task *task, bool empty)
{
    struct starpu_task *submitted = starpu_task_create();
    submitted->cl = &runtime->codelets[empty][task->reads];
    submitted->handles[0] = runtime->handles[task->updated];
    for (int i = 0; i < task->reads; i++)
        submitted->handles[1 + i] = runtime->handles[task->read[i]];
    if (starpu_task_submit(submitted) != 0)
        die("StarPU refused a task");
}

double runtime_run(struct runtime *runtime, int64_t count, bool empty)
{
    const struct graph_task *task = runtime->graph->tasks;
    const double start = now();
    for (int64_t t = 0; t < count; t++, task = graph_next(runtime->graph, task))
        submit(runtime, task, empty);
    starpu_task_wait_for_all();
    return now() - start;
}

void runtime_stop(struct runtime *runtime)
{
    for (int d = 0; d < runtime->graph->data_count; d++)
        starpu_data_unregister(runtime->handles[d]);
    starpu_shutdown();
    free(runtime->handles);
    free(runtime);
}
