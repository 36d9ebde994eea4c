/* The cost of an empty task, against StarPU and libgomp. Every run is a process of its own. */
#include "support/child.h"
#include "support/ours.h"
#include "support/table.h"
#include "tasks/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VARIABLES = 3, MAX_CONFIGURATIONS = 6, MOST_NANOSECONDS_TO_DROP = 30 };

struct workload {
    enum shape shape;
    char tiles[16];
};

struct configuration {
    const struct workload *workload;
    const char *program;
    char variables[MAX_VARIABLES][48];
};

struct peer {
    const char *name;
    double targets[SHAPES];
    struct configuration configurations[MAX_CONFIGURATIONS];
    struct side sides[MAX_CONFIGURATIONS];
    int count; /* 0 if it is not installed */
};

#define SET_TEXT(array, ...) snprintf(array, sizeof(array), __VA_ARGS__)

static double run_graph(const void *context)
{
    const struct configuration *configuration = context;
    const char *command[MAX_VARIABLES + 5] = {"env"};
    int words = 1;
    for (int i = 0; i < MAX_VARIABLES && *configuration->variables[i]; i++)
        command[words++] = configuration->variables[i];
    command[words++] = configuration->program;
    command[words++] = shape_names[configuration->workload->shape];
    command[words] = configuration->workload->tiles;

    double microseconds = 0;
    child_run(command, "us_per_task", &microseconds, 1);
    return microseconds;
}

static int add_configuration(struct peer *peer, const char *program,
                             const struct workload *workload)
{
    const int i = peer->count++;
    peer->configurations[i] = (struct configuration){.workload = workload, .program = program};
    peer->sides[i] = (struct side){.run = run_graph, .context = &peer->configurations[i]};
    return i;
}

/* StarPU's submitting thread is no worker, so it may do better with a core left free. */
static void list_starpu(struct peer *peer, const struct workload *workload, int threads)
{
    static const char *const schedulers[] = {"eager", "lws", "ws"};
    setenv("STARPU_HOME", BENCH_FILES, 1);
    setenv("STARPU_SILENT", "1", 1);
    for (int workers = threads; workers > 0 && workers >= threads - 1; workers--) {
        for (int s = 0; s < COUNT_OF(schedulers); s++) {
            const int i = add_configuration(peer, BENCH_PROGRAMS "/bench_tasks_starpu", workload);
            SET_TEXT(peer->configurations[i].variables[0], "STARPU_SCHED=%s", schedulers[s]);
            SET_TEXT(peer->configurations[i].variables[1], "STARPU_NCPU=%d", workers);
            SET_TEXT(peer->sides[i].name, "StarPU, %s, %s", schedulers[s],
                     workers == threads ? "all cores" : "a core left free");
        }
    }
}

static void list_gomp(struct peer *peer, const struct workload *workload, int threads)
{
    static const char *const policies[] = {"active", "passive"};
    for (int bound = 0; bound < 2; bound++) {
        for (int p = 0; p < COUNT_OF(policies); p++) {
            const int i = add_configuration(peer, BENCH_PROGRAMS "/bench_tasks_gomp", workload);
            SET_TEXT(peer->configurations[i].variables[0], "OMP_NUM_THREADS=%d", threads);
            SET_TEXT(peer->configurations[i].variables[1], "OMP_WAIT_POLICY=%s", policies[p]);
            SET_TEXT(peer->configurations[i].variables[2], "OMP_PROC_BIND=%s",
                     bound ? "spread" : "false");
            SET_TEXT(peer->sides[i].name, "libgomp, %s, %s", policies[p],
                     bound ? "bound" : "unbound");
        }
    }
}

static bool is_chosen(const struct peer *peer, const char *filter)
{
    for (int i = 0; i < peer->count; i++)
        if (strstr(peer->sides[i].name, filter))
            return true;
    return false;
}

static void compare(struct peer *peer, struct workload *workload, const struct options *options)
{
    if (!is_chosen(peer, options->peer)) {
        table_note("tasks: %s is left out, as %s", peer->name,
                   peer->count ? "--peer does not match it" : "the build did not find it");
        return;
    }
    const struct configuration sluice = {.workload = workload,
                                         .program = BENCH_PROGRAMS "/bench_tasks_sluice"};
    for (enum shape shape = INDEPENDENT; shape < SHAPES; shape++) {
        workload->shape = shape;
        struct side ours = {.name = "Sluice", .run = run_graph, .context = &sluice};
        struct side *best = best_side(peer->sides, peer->count, LOWER, options->peer);
        measure((struct side *[]){&ours, best}, 2, options->pairs);
        table_row((struct goal){"us", LOWER, peer->targets[shape], options->judged}, &ours, best,
                  "empty task, %s", shape_names[shape]);
    }
}

static double run_dropping(const void *workload)
{
    const char *const command[] = {BENCH_PROGRAMS "/bench_two_ranks",
                                   BENCH_PROGRAMS "/bench_tasks_dropped",
                                   ((const struct workload *)workload)->tiles, NULL};
    double nanoseconds = 0;
    child_run(command, "ns_per_task", &nanoseconds, 1);
    return nanoseconds;
}

static double run_limit(const void *context)
{
    (void)context;
    return MOST_NANOSECONDS_TO_DROP;
}

static void compare_dropping(const struct workload *workload, const struct options *options)
{
    struct side ours = {.name = "Sluice", .run = run_dropping, .context = workload};
    struct side limit = {.name = "the limit", .run = run_limit};
    measure((struct side *[]){&ours, &limit}, 2, options->pairs);
    table_row((struct goal){"ns", LOWER, 1, options->judged}, &ours, &limit,
              "dropping another rank's task");
}

static int count_threads(void)
{
    sluice_flow *flow = cpu_flow_create();
    const int threads = sluice_flow_threads(flow);
    check(sluice_flow_destroy(flow));
    return threads;
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"tiles along the Cholesky graph's side", 60, 12, 9};
    const struct options options = options_parse(argc, argv, &defaults);
    if (options.size > MAX_TILES)
        die("--size must be at most %d", MAX_TILES);
    static struct workload workload;
    SET_TEXT(workload.tiles, "%d", (int)options.size);
    const int threads = count_threads();
    /* OpenBLAS's unused pool spins after loading, for longer than a run takes. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);

    static struct peer starpu = {.name = "StarPU", .targets = {0.2, 0.2, 0.2}};
    static struct peer gomp = {.name = "libgomp", .targets = {[CHOLESKY] = 0.5}};
    if (BENCH_HAVE_STARPU)
        list_starpu(&starpu, &workload, threads);
    if (BENCH_HAVE_GOMP)
        list_gomp(&gomp, &workload, threads);
    compare(&starpu, &workload, &options);
    compare(&gomp, &workload, &options);
    if (BENCH_HAVE_RANKS && threads > 1)
        compare_dropping(&workload, &options);
    else
        table_note("tasks: dropping a task is unmeasured, as it needs Open MPI and two cores");
    table_note("tasks: %d pairs; %d threads; %d tasks in each graph", options.pairs, threads,
               graph_task_count((int)options.size));
    return 0;
}
