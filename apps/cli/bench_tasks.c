/* sluice bench tasks */
#include "command.h"
#include "print.h"

#include <math.h>
#include <sluice/matrix.h>
#include <sluice/task.h>

enum { SIDE = 60 }; /* of the grid of tiles, each of one element */

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    (void)tiles;
    (void)value;
    return SLUICE_OK;
}

static const sluice_kernel empty = {.name = "empty", .cpu = do_nothing};

/* Submit a graph of about `tasks` tasks, if its size is free, and return their number. */
typedef int64_t graph_function(sluice_flow *flow, sluice_data *grid, int64_t tasks);

/* Readers never depend on each other, so any number of them needs no more data. */
static int64_t submit_independent(sluice_flow *flow, sluice_data *grid, int64_t tasks)
{
    for (int64_t task = 0; task < tasks; task++)
        sluice_submit(flow, &empty, SLUICE_READ(grid, task % SIDE, task / SIDE % SIDE));
    return tasks;
}

static int64_t submit_chain(sluice_flow *flow, sluice_data *grid, int64_t tasks)
{
    for (int64_t task = 0; task < tasks; task++)
        sluice_submit(flow, &empty, SLUICE_UPDATE(grid, 0, 0));
    return tasks;
}

static int64_t submit_cholesky(sluice_flow *flow, sluice_data *grid, int64_t tasks)
{
    (void)tasks;
    for (int64_t k = 0; k < SIDE; k++) {
        sluice_submit(flow, &empty, SLUICE_UPDATE(grid, k, k));
        for (int64_t i = k + 1; i < SIDE; i++)
            sluice_submit(flow, &empty, SLUICE_READ(grid, k, k), SLUICE_UPDATE(grid, i, k));
        for (int64_t j = k + 1; j < SIDE; j++) {
            sluice_submit(flow, &empty, SLUICE_READ(grid, j, k), SLUICE_UPDATE(grid, j, j));
            for (int64_t i = j + 1; i < SIDE; i++)
                sluice_submit(flow, &empty, SLUICE_READ(grid, i, k), SLUICE_READ(grid, j, k),
                              SLUICE_UPDATE(grid, i, j));
        }
    }
    return SIDE * (SIDE + 1) * (SIDE + 2) / 6;
}

static const struct graph {
    const char *name;
    graph_function *submit;
} graphs[] = {
    {"independent", submit_independent},
    {"chain", submit_chain},
    {"cholesky", submit_cholesky},
};

enum { GRAPH_COUNT = sizeof graphs / sizeof *graphs };

static sluice_status time_graph(sluice_flow *flow, const struct graph *graph, sluice_data *grid,
                                const struct request *request, double *microseconds)
{
    sluice_status status = sluice_wait(flow);
    *microseconds = INFINITY;
    for (int64_t i = 0; !status && i < request->repeat; i++) {
        const double start = clock_seconds();
        const int64_t tasks = graph->submit(flow, grid, request->tasks);
        status = sluice_wait(flow);
        *microseconds = fmin(*microseconds, 1e6 * (clock_seconds() - start) / (double)tasks);
    }
    return status;
}

static sluice_status print(const struct session *session, const double microseconds[])
{
    if (session->json) {
        json_t *times = json_object();
        for (int i = 0; i < GRAPH_COUNT; i++)
            json_object_set_new(times, graphs[i].name, json_real(microseconds[i]));
        return print_object(session, json_pack("{s:o}", "us_per_task", times), stdout);
    }
    print_workers(session, stdout);
    for (int i = 0; i < GRAPH_COUNT; i++)
        printf("%-16s%.3f us a task\n", graphs[i].name, microseconds[i]);
    return SLUICE_OK;
}

static sluice_status run(struct session *session, const struct request *request)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = SIDE,
                                     .cols = SIDE,
                                     .tile_rows = 1,
                                     .tile_cols = 1,
                                     .prefer_cores = true};
    sluice_data *grid = NULL; /* the flow frees it */
    double microseconds[GRAPH_COUNT];
    sluice_status status = sluice_matrix_create(session->flow, &spec, &grid);
    for (int i = 0; !status && i < GRAPH_COUNT; i++)
        status = time_graph(session->flow, &graphs[i], grid, request, &microseconds[i]);
    return status || !session->speaks ? status : print(session, microseconds);
}

static sluice_status prepare(const struct arguments *arguments, struct request *request)
{
    request->tasks = 200000;
    const sluice_status status =
        option_number(arguments, OPTION_TASKS, 1, INT32_MAX, &request->tasks);
    return status ? status : command_take_repeat(arguments, request);
}

const struct command bench_tasks_command = {
    .group = "bench",
    .name = "tasks",
    .synopsis = "bench tasks",
    .summary = "time the runtime itself, on empty tasks",
    .details = "Time tasks that do nothing, from the first submit to the end of the wait:\n"
               "independent tasks, a chain, and the Cholesky graph of 60 x 60 tiles.\n",
    .options = OPTION_BIT(OPTION_TASKS) | OPTION_BIT(OPTION_REPEAT),
    .prepare = prepare,
    .run = run,
};
