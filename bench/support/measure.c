#include "support/measure.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FINALISTS = 3, FINAL_RUNS = 2, REHEARSALS = 2, REHEARSAL_ORDER = 3000 };
enum { NAP_NANOSECONDS = 20000000, MAX_NAPS = 250 };

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

struct summary summarize(const double figures[], int count)
{
    double sorted[MAX_PAIRS];
    memcpy(sorted, figures, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    return (struct summary){.median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
                            .least = sorted[0],
                            .most = sorted[count - 1]};
}

/* Thread pools spin for a while after their work, which would slow whichever side runs next. */
static void wait_for_idle_threads(void)
{
    const struct timespec nap = {.tv_nsec = NAP_NANOSECONDS};
    for (int i = 0; i < MAX_NAPS; i++) {
        const clock_t before = clock();
        nanosleep(&nap, NULL);
        const double busy_seconds = (double)(clock() - before) / CLOCKS_PER_SEC;
        if (busy_seconds < 0.1 * 1e-9 * NAP_NANOSECONDS)
            return;
    }
    die("idle threads keep spinning, so no comparison would be fair");
}

static cpu_set_t affinity(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    return cpus;
}

static double run_alone(const struct side *side, bool rehearse)
{
    if (!side->has_no_threads)
        wait_for_idle_threads();
    const cpu_set_t before = affinity();
    const double figure = side->run(rehearse && side->rehearsal ? side->rehearsal : side->context);
    const cpu_set_t after = affinity();
    if (!CPU_EQUAL(&before, &after))
        die("%s left the calling thread bound, which would hamper the other side", side->name);
    if (!isfinite(figure) || figure <= 0)
        die("%s measured %g", side->name, figure);
    return figure;
}

static void record_run(struct side *side, bool rehearse)
{
    const double figure = run_alone(side, rehearse);
    side->figures[side->count++] = figure;
}

int64_t rehearsal_order(int64_t n)
{
    return n < REHEARSAL_ORDER ? n : REHEARSAL_ORDER;
}

void measure(struct side *const sides[], int count, int rounds)
{
    for (int i = 0; i < count; i++) {
        run_alone(sides[i], true);
        sides[i]->count = 0;
    }
    for (int round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            record_run(sides[round % 2 ? i : count - 1 - i], false);
}

struct entrant {
    double cost; /* first, so that ascending() sorts entrants */
    struct side *side;
};

static void run_heat(struct entrant entrants[], int count, enum better better, bool rehearse)
{
    for (int i = 0; i < count; i++) {
        struct side *side = entrants[i].side;
        record_run(side, rehearse);
        const double median = summarize(side->figures, side->count).median;
        entrants[i].cost = better == LOWER ? median : -median;
    }
    qsort(entrants, (size_t)count, sizeof *entrants, ascending);
}

static int finalists_of(int count)
{
    return count < FINALISTS ? count : FINALISTS;
}

static void rank_by_full_runs(struct entrant entrants[], int count, enum better better)
{
    run_heat(entrants, count, better, false);
    for (int run = 0; run < FINAL_RUNS; run++)
        run_heat(entrants, finalists_of(count), better, false);
}

static void rank_by_rehearsals(struct entrant entrants[], int count, enum better better)
{
    for (int run = 0; run < REHEARSALS; run++)
        run_heat(entrants, count, better, true);
    for (int i = 0; i < count; i++)
        entrants[i].side->count = 0;
    run_heat(entrants, finalists_of(count), better, false);
}

struct side *best_side(struct side candidates[], int count, enum better better, const char *filter)
{
    struct entrant *entrants = allocate(count, sizeof *entrants);
    int entered = 0;
    for (int i = 0; i < count; i++) {
        candidates[i].count = 0;
        if (strstr(candidates[i].name, filter))
            entrants[entered++].side = &candidates[i];
    }
    if (!entered)
        die("no configuration of the peer matches '%s'; one is '%s'", filter, candidates[0].name);

    if (entered > 1 && candidates[0].rehearsal)
        rank_by_rehearsals(entrants, entered, better);
    else if (entered > 1)
        rank_by_full_runs(entrants, entered, better);
    struct side *best = entrants[0].side;
    free(entrants);
    return best;
}
