/* What a process pays for its first call: starting a flow, and touching its memory. */
#include "support/child.h"
#include "support/ours.h"
#include "support/program.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Long enough for OpenBLAS's unused pool, which spins after loading, to fall asleep. */
static void pause_before_call(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
}

/* It starts the flow if there is none yet. */
static double time_call(sluice_flow **flow, const struct dense_problem *problem, double *array)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .part = SLUICE_LOWER,
                                     .rows = problem->n,
                                     .cols = problem->n,
                                     .array = array};
    sluice_data *A = NULL;
    pause_before_call();
    dense_problem_fill_array(problem, SLUICE_LOWER, array);

    const double start = now();
    if (!*flow)
        *flow = cpu_flow_create();
    check(sluice_matrix_create(*flow, &spec, &A));
    check(sluice_cholesky(*flow, SLUICE_LOWER, A));
    sluice_data_destroy(A);
    check(sluice_wait(*flow));
    const double seconds = now() - start;
    dense_problem_check_factor(problem, SLUICE_LOWER, array, "Sluice");
    return seconds;
}

static int run_child(bool is_first, int64_t n)
{
    struct dense_problem problem = dense_problem_create(n);
    double *array = array_create(n * n);
    sluice_flow *flow = NULL;
    if (!is_first)
        time_call(&flow, &problem, array);
    child_report("milliseconds", 1e3 * time_call(&flow, &problem, array));
    check(sluice_flow_destroy(flow));
    free(array);
    dense_problem_destroy(&problem);
    return 0;
}

static double run_process(const void *command)
{
    double milliseconds = 0;
    child_run(command, "milliseconds", &milliseconds, 1);
    return milliseconds;
}

int main(int argc, char **argv)
{
    if (argc == 3 && (!strcmp(argv[1], "first") || !strcmp(argv[1], "second")))
        return run_child(!strcmp(argv[1], "first"), parse_count("the order", argv[2], INT32_MAX));

    const struct options options =
        options_parse(argc, argv, &(struct defaults){"the order of the matrix", 1000, 300, 31});
    char order[24];
    snprintf(order, sizeof order, "%" PRId64, options.size);
    const char *const first[] = {BENCH_PROGRAMS "/bench_start", "first", order, NULL};
    const char *const second[] = {first[0], "second", order, NULL};
    struct side cold = {"Sluice", run_process, .context = first};
    struct side warm = {"its second call", run_process, .context = second};
    measure((struct side *[]){&cold, &warm}, 2, options.pairs);
    table_row((struct goal){"ms", .better = LOWER}, &cold, &warm, "start, and cholesky n=%s",
              order);
    return 0;
}
