/* `sluice plan` against `sluice bench`, on a profile that is measured before each round. */
#include "outcome.h"
#include "support/child.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FULL_ORDER = 6000, MOST_RANKS = 1 + BENCH_HAVE_RANKS };
static const double TOLERANCE = 0.15;

static const char profile[] = BENCH_FILES "/plan_accuracy.json";
static const char *const launchers[] = {NULL, NULL, BENCH_PROGRAMS "/bench_two_ranks"};

/* Each gets the order at which it has Cholesky's work. */
static const struct method {
    const char *name;
    double thirds_of_a_cube, matrices;
} methods[] = {{"cholesky", 1, 0.5}, {"lu", 2, 1}, {"qr", 4, 1}, {"gemm", 6, 3}};

struct trial {
    const struct method *method;
    int ranks;
    bool spills;
    char name[64], arguments[128];
    struct outcome plan, run;
    struct side planned, real;
};

static void probe(bool is_quick)
{
    const char *const command[] = {launchers[MOST_RANKS],
                                   (BENCH_PROGRAMS "/sluice"),
                                   "probe",
                                   "--only=memory,disk,gemm,mpi",
                                   is_quick ? "--seconds=1" : "--seconds=15",
                                   "--gpus=0",
                                   "--no-keep",
                                   "--quiet",
                                   "--json",
                                   "-o",
                                   profile,
                                   NULL};
    double resident_bytes = 0;
    free(child_output(command[0] ? command : command + 1, &resident_bytes));
}

/* Beyond memory, the ranks together have room for a quarter of the data. */
static void describe(struct trial *trial, int64_t cholesky_order)
{
    const struct method *method = trial->method;
    const int64_t n = 100 * llround((double)cholesky_order / cbrt(method->thirds_of_a_cube) / 100);
    const double quarter = method->matrices * (double)(n * n) * sizeof(double) / 4 / trial->ranks;
    snprintf(trial->name, sizeof trial->name, "%s n=%" PRId64 ", %s%s", method->name, n,
             trial->ranks > 1 ? "2 ranks" : "1 rank", trial->spills ? ", spilling" : "");
    snprintf(trial->arguments, sizeof trial->arguments,
             "%s -n %" PRId64 " --gpus 0 --host-memory %.0f", method->name, n,
             trial->spills ? quarter : 16 * quarter + 64e6);
}

static void run_once(struct trial *trial)
{
    trial->plan = outcome_of(NULL, profile, "plan %s --ranks %d", trial->arguments, trial->ranks);
    trial->run =
        outcome_of(launchers[trial->ranks], profile, "bench %s --repeat 1", trial->arguments);
    if (!(trial->run.backward_error <= 1e-12) || (trial->run.file_bytes > 0) != trial->spills)
        die("%s has the error %g, and read %g bytes of scratch", trial->name,
            trial->run.backward_error, trial->run.file_bytes);
    trial->real.figures[trial->real.count++] = trial->run.seconds;
    trial->planned.figures[trial->planned.count++] = trial->plan.seconds;
}

/* The target has two sides, and the row shows the nearer. */
static void compare(const struct side *planned, const struct side *real, struct goal goal,
                    const char *name)
{
    const bool is_over = summarize(planned->figures, planned->count).median >
                         summarize(real->figures, real->count).median;
    goal.better = is_over ? LOWER : HIGHER;
    goal.target += (is_over ? 1 : -1) * (strcmp(goal.unit, "s") == 0 ? TOLERANCE : 0);
    table_row(goal, planned, real, "plan %s", name);
}

static void report(const struct trial *trial, bool judged)
{
    compare(&trial->planned, &trial->real, (struct goal){"s", LOWER, 1, judged}, trial->name);
    if (trial->ranks == 1)
        return;
    const struct side planned = {.figures = {trial->plan.network_bytes / 1e6}, .count = 1};
    const struct side real = {
        .name = "sent by the real run", .figures = {trial->run.network_bytes / 1e6}, .count = 1};
    const bool has_pivots = strcmp(trial->method->name, "lu") == 0;
    compare(&planned, &real, (struct goal){"MB", LOWER, has_pivots ? 0 : 1, judged}, trial->name);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of Cholesky's matrix", FULL_ORDER, 900, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    const int rounds = options.is_quick ? 1 : options.pairs;
    struct trial *trials = allocate((int64_t)COUNT_OF(methods) * 2 * MOST_RANKS, sizeof *trials);

    int count = 0;
    for (int i = 0; i < COUNT_OF(methods) * 2 * MOST_RANKS; i++) {
        struct trial *trial = &trials[count];
        *trial = (struct trial){.method = &methods[i / (2 * MOST_RANKS)],
                                .ranks = 1 + i / 2 % MOST_RANKS,
                                .spills = i % 2,
                                .real = {.name = "the real run"}};
        describe(trial, options.size);
        count += strstr(trial->name, options.only) != NULL;
    }
    /* In rounds, so that a slow spell of the machine decides no median of either side. */
    for (int round = 0; round < rounds; round++) {
        probe(options.is_quick);
        for (int i = 0; i < count; i++)
            run_once(&trials[i]);
    }
    for (int i = 0; i < count; i++)
        report(&trials[i], options.judged);
    table_note(
        "plan_accuracy: %d rounds of a probe, plans and real runs, on cores; spilling runs have "
        "memory for a quarter of their data%s",
        rounds, BENCH_HAVE_RANKS ? "" : "; two ranks are unmeasured without Open MPI");
    free(trials);
    return 0;
}
