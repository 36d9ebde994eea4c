#include "shims/rung.h"

#include "shims/beneath.h"
#include "support/table.h"

#include <math.h>
#include <stdio.h>

enum { FEWEST_PAIRS = 9, FEWEST_LONG_PAIRS = 5 };

static const double least_ratio = 0.95, most_added_seconds = 30e-9, memory_share = 0.25;
static const double flops_of_all_pairs = 2e10, flops_of_a_long_run = 5e10;

static int pairs_for(const struct rung *rung, int most)
{
    const int fewest = rung->flops > flops_of_a_long_run ? FEWEST_LONG_PAIRS : FEWEST_PAIRS;
    double pairs = fmax(fewest, flops_of_all_pairs / rung->flops);
    if (!rung->ours.has_no_threads)
        pairs = fmin(pairs, FEWEST_PAIRS);
    return (int)fmin(pairs, most);
}

void rung_measure(struct rung *rung, int most_pairs)
{
    const int64_t before = calls_taken();
    measure((struct side *[]){&rung->ours, &rung->peer}, 2, pairs_for(rung, most_pairs));
    rung->is_taken = calls_taken() > before;
}

double rung_excess(const struct rung *rung)
{
    double ratios[MAX_PAIRS];
    for (int i = 0; i < rung->ours.count; i++) {
        const double peer = rung->peer.figures[i];
        ratios[i] = rung->ours.figures[i] / fmax(peer / least_ratio, peer + most_added_seconds);
    }
    return summarize(ratios, rung->ours.count).median;
}

static const char *route_of(const struct rung *rung)
{
    return rung->is_taken ? "taken" : "forwarded";
}

void rung_print_rates(const struct rung *rung, double target, bool judged)
{
    struct side ours = rung->ours, peer = rung->peer;
    for (int i = 0; i < ours.count; i++) {
        ours.figures[i] = 1e-9 * rung->flops / ours.figures[i];
        peer.figures[i] = 1e-9 * rung->flops / peer.figures[i];
    }
    table_row((struct goal){"GFlop/s", HIGHER, target, judged}, &ours, &peer, "%s, %s", rung->work,
              route_of(rung));
}

static void print_times(const struct rung *rung, bool judged)
{
    struct side ours = rung->ours, limit = rung->peer;
    snprintf(limit.name, sizeof limit.name, "%s + %.0f ns", rung->peer.name,
             1e9 * most_added_seconds);
    for (int i = 0; i < ours.count; i++) {
        ours.figures[i] *= 1e9;
        limit.figures[i] = 1e9 * (limit.figures[i] + most_added_seconds);
    }
    table_row((struct goal){"ns", LOWER, 1, judged}, &ours, &limit, "%s, %s", rung->work,
              route_of(rung));
}

void rung_print(const struct rung *rung, bool judged)
{
    const double peer = summarize(rung->peer.figures, rung->peer.count).median;
    if (peer + most_added_seconds > peer / least_ratio)
        print_times(rung, judged);
    else
        rung_print_rates(rung, least_ratio, judged);
}

void memory_row(const char *work, double extra_bytes, double matrix_bytes, bool judged)
{
    const struct side ours = {.figures = {1e-6 * extra_bytes}, .count = 1};
    const struct side limit = {"a quarter of the matrix",
                               .figures = {1e-6 * memory_share * matrix_bytes}, .count = 1};
    table_row((struct goal){"MB", LOWER, 1, judged}, &ours, &limit, "%s, extra memory", work);
}
