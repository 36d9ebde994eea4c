/* Weak scaling of Cholesky, planned. Virtual time never varies, so each plan is made once. */
#include "outcome.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { KEENELAND_ORDER = 34560, STEPS = 4, MOST_PLANNING_SECONDS = 60 };
static const double LEAST_EFFICIENCY = 0.85;
static const double PUBLISHED_TFLOPS = 75;

/* The order grows with the root of the count, so each node or GPU holds the same data. */
static const struct series {
    const char *name, *profile, *counted, *option;
    int64_t first_order;
    int counts[STEPS];
} all_series[] = {
    {"keeneland", "keeneland", "nodes", "--ranks", KEENELAND_ORDER, {1, 4, 25, 100}},
    {"cores", "keeneland", "nodes, no GPUs", "--gpus 0 --ranks", KEENELAND_ORDER, {1, 4, 25, 100}},
    {"h100", "h100x4", "H100s", "--gpus", 100000, {1, 2, 4, 8}},
};

static void row(struct goal goal, double ours, double peer, const char *peer_name, const char *work)
{
    struct side other = {.figures = {peer}, .count = 1};
    snprintf(other.name, sizeof other.name, "%s", peer_name);
    table_row(goal, &(struct side){.figures = {ours}, .count = 1}, &other, "%s", work);
}

/* Returns the last rate, in TFlop/s. */
static double scale(const struct series *series, const struct options *options)
{
    double first = 0, tflops = 0, longest = 0;
    char work[64];
    for (int step = 0; step < STEPS; step++) {
        const int count = series->counts[step];
        const int64_t n =
            llround((double)(series->first_order * options->size) / KEENELAND_ORDER * sqrt(count));
        const struct outcome plan = outcome_of(
            NULL, series->profile, "plan cholesky -n %" PRId64 " %s %d", n, series->option, count);
        tflops = plan.gflops / 1e3;
        first = step ? first : tflops;
        longest = fmax(longest, plan.cpu_seconds);
        snprintf(work, sizeof work, "plan n=%" PRId64 ", %d %s", n, count, series->counted);
        if (step)
            row((struct goal){"TFlop/s", HIGHER, LEAST_EFFICIENCY, options->judged}, tflops,
                count * first, "as many times the rate of one", work);
    }
    snprintf(work, sizeof work, "longest planning, %s", series->counted);
    row((struct goal){"s", LOWER, 1, options->judged}, longest, MOST_PLANNING_SECONDS, "a minute",
        work);
    return tflops;
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order on one Keeneland node", KEENELAND_ORDER,
                                             1000, 1};
    const struct options options = options_parse(argc, argv, &defaults);
    for (int i = 0; i < COUNT_OF(all_series); i++) {
        if (!strstr(all_series[i].name, options.only))
            continue;
        const double tflops = scale(&all_series[i], &options);
        if (i == 0 && options.judged)
            row((struct goal){"TFlop/s", HIGHER, 0, false}, tflops, PUBLISHED_TFLOPS,
                "Song and Dongarra's published run", "plan, 100 Keeneland nodes");
    }
    table_note("plan_scaling: the rates are modelled, on shipped profiles whose figures are "
               "assumed; planning has one thread, and its time is the CPU's; --only takes "
               "keeneland, cores or h100");
    return 0;
}
