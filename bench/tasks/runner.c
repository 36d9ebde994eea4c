/* One timed pass over one graph, on the runtime that this file is linked with. */
#include "support/child.h"
#include "support/program.h"
#include "tasks/runtime.h"

#include <string.h>

static enum shape parse_shape(const char *name)
{
    for (enum shape shape = INDEPENDENT; shape < SHAPES; shape++)
        if (strcmp(name, shape_names[shape]) == 0)
            return shape;
    die("the graph must be independent, chain or cholesky, not '%s'", name);
}

static void check_against_serial(const struct graph *graph, enum shape shape, int tiles)
{
    struct graph serial = graph_create(shape, tiles);
    for (int t = 0; t < serial.task_count; t++)
        graph_run_task(&serial, &serial.tasks[t]);
    if (memcmp(graph->data, serial.data, (size_t)serial.data_count * sizeof *serial.data) != 0)
        die("the %s graph did not give the result of a serial run", shape_names[shape]);
    graph_destroy(&serial);
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4)
        die("usage: %s independent|chain|cholesky TILES [TASKS]", argv[0]);
    const enum shape shape = parse_shape(argv[1]);
    const int tiles = (int)parse_count("TILES", argv[2], MAX_TILES);
    struct graph graph = graph_create(shape, tiles);
    const int64_t count = argc > 3 ? parse_count("TASKS", argv[3], INT64_MAX) : graph.task_count;

    /* Empty tasks leave nothing to check, so the warm-up's tasks compute something. */
    struct runtime *runtime = runtime_start(&graph);
    runtime_run(runtime, graph.task_count, false);
    const double seconds = runtime_run(runtime, count, true);
    runtime_stop(runtime);

    check_against_serial(&graph, shape, tiles);
    graph_destroy(&graph);
    child_report("us_per_task", 1e6 * seconds / (double)count);
    return 0;
}
