/* Sweeps on one core against a plain scalar loop, and on two threads against one. */
#include "support/ours.h"
#include "transport/plain.h"
#include "transport/sweeper.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SWEEPS = 5 };

struct plain_run {
    struct plain *plain;
    int64_t unknowns;
};

static double run_plain(const void *context)
{
    const struct plain_run *run = context;
    const double start = now();
    plain_iterate(run->plain);
    return 1e-9 * (double)run->unknowns / (now() - start);
}

static struct sweeper *start_on(const char *threads, int64_t side, int sweeps)
{
    sluice_flow *flow = NULL;
    check(sluice_flow_create((const char *const[]){threads, "gpus=0", NULL}, &flow));
    return sweeper_create(flow, shield_fixed(side), sweeps);
}

/* The second iteration from zero is the first that scatters. */
static void check_two_iterations(const struct plain_run runs[LOOP_ORDERS], int64_t side)
{
    struct sweeper *sweeper = start_on("threads=1", side, 1);
    sweeper_time(sweeper);
    double *flux = flux_read(sweeper->flow, sweeper->problem, sweeper->solver);
    for (int order = 0; order < LOOP_ORDERS; order++) {
        plain_iterate(runs[order].plain);
        plain_iterate(runs[order].plain);
        flux_must_agree(sweeper->problem, flux, plain_flux(runs[order].plain), ROUNDING,
                        "Sluice or the plain loop");
    }
    free(flux);
    sweeper_destroy(sweeper);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the cells along a side", 64, 12, 9};
    const struct options options = options_parse(argc, argv, &defaults);
    struct sweeper *two = start_on("threads=2", options.size, SWEEPS);
    trace_no_later_flow();
    struct sweeper *one = start_on("threads=1", options.size, SWEEPS);

    struct plain_run runs[LOOP_ORDERS];
    for (enum loop_order order = 0; order < LOOP_ORDERS; order++)
        runs[order] = (struct plain_run){plain_create(one->problem, order),
                                         solver_describe(one->solver)->unknowns};
    check_two_iterations(runs, options.size);
    struct side loops[LOOP_ORDERS] = {
        {.name = "a scalar loop, cells innermost", run_plain, &runs[CELLS_INSIDE]},
        {.name = "a scalar loop, directions innermost", run_plain, &runs[DIRECTIONS_INSIDE]}};
    struct side *loop = best_side(loops, LOOP_ORDERS, HIGHER, options.peer);

    struct side on_one = {.name = "Sluice on one thread", sweeper_rate, one};
    struct side on_two = {.name = "Sluice on two threads", sweeper_rate, two};
    measure((struct side *[]){loop, &on_one, &on_two}, 3, options.pairs);
    sweepers_must_agree(two, one, on_two.name);

    table_row((struct goal){RATE_UNIT, HIGHER, 3, options.judged}, &on_one, loop,
              "sweep n=%" PRId64 ", one core", options.size);
    table_row((struct goal){RATE_UNIT, HIGHER, 1.8, options.judged}, &on_two, &on_one,
              "sweep n=%" PRId64 ", 2 threads", options.size);
    sweeper_note(one, "sweep");
    for (int order = 0; order < LOOP_ORDERS; order++) {
        if (loops[order].count && &loops[order] != loop)
            table_note("sweep: the slower peer, %s, does %.3f " RATE_UNIT, loops[order].name,
                       median_of(&loops[order]));
        plain_destroy(runs[order].plain);
    }
    sweeper_destroy(two);
    sweeper_destroy(one);
    return 0;
}
