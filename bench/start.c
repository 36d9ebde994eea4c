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

static double call_seconds(const struct factoring *call)
{
    return dense_problem_rate(call->problem, 1) / factor_in_place(call);
}

static int run_child(bool is_first, int64_t n)
{
    struct dense_problem problem = dense_problem_create(n);
    struct factoring call = {.problem = &problem, .array = array_create(n * n)};
    pause_before_call();
    const double start = now();
    call.flow = cpu_flow_create();
    double seconds = now() - start;
    seconds += call_seconds(&call);
    if (!is_first) {
        pause_before_call();
        seconds = call_seconds(&call);
    }
    child_report("milliseconds", 1e3 * seconds);
    check(sluice_flow_destroy(call.flow));
    free(call.array);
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
