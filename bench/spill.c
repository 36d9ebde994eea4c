/* BENCH_ROUTINE beyond the host budget: its rate, its resident memory, and what Cholesky loads. */
#include "support/child.h"
#include "support/job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The budgets are for the full order, and shrink with the matrix. */
enum { FULL_ORDER = 16000 };
enum { QUARTER_MATRIX = (int64_t)FULL_ORDER * FULL_ORDER * sizeof(double) / 4 };

static const struct {
    int64_t budget;
    double target;
    int64_t traffic_budget; /* 0 if the loads are not measured */
} cases[] = {
    [CHOLESKY] = {256 << 20, 0.9, 64 << 20},
    [LU] = {QUARTER_MATRIX, 0.85, 0},
    [GEMM] = {3 * (int64_t)QUARTER_MATRIX, 0.85, 0},
};

static const char sluice_program[] = BENCH_PROGRAMS "/sluice";

struct result {
    double gflops, peak_bytes, loaded_bytes;
    int tile;
};

struct run {
    int64_t n;
    int64_t budget;           /* 0 leaves it to Sluice */
    struct result *hungriest; /* of the runs so far */
};

static int64_t budget_for(int64_t n, int64_t at_full_order)
{
    return (int64_t)ceil((double)at_full_order * pow((double)n / FULL_ORDER, 2));
}

static struct result factor(int64_t n, int64_t budget)
{
    const char *name = routines[BENCH_ROUTINE].name;
    char order[32], bytes[32];
    snprintf(order, sizeof order, "%" PRId64, n);
    snprintf(bytes, sizeof bytes, "%" PRId64, budget);
    const char *const command[] = {
        sluice_program, "bench",    name,     "-n",      order,
        "--repeat=1",   "--gpus=0", "--json", "--quiet", budget ? "--host-memory" : NULL,
        bytes,          NULL};
    struct result result = {0};
    char *text = child_output(command, &result.peak_bytes);
    json_t *json = json_loads(text, 0, NULL);
    double error = NAN;
    if (json_unpack(json, "{s:F, s:i, s:F, s:{s:F}}", "gflops", &result.gflops, "tile",
                    &result.tile, "backward_error", &error, "bytes", "from_file",
                    &result.loaded_bytes) != 0 ||
        !(error <= 1e-12))
        die("sluice bench %s has no right answer: %s", name, text);
    if ((result.loaded_bytes > 0) != (budget > 0))
        die("the run %s", budget ? "with a budget did not spill" : "without a budget spilled");
    json_decref(json);
    free(text);
    return result;
}

static double run_rate(const void *context)
{
    const struct run *run = context;
    const struct result result = factor(run->n, run->budget);
    if (result.peak_bytes > run->hungriest->peak_bytes)
        *run->hungriest = result;
    return result.gflops;
}

static void compare_rate(const struct options *options)
{
    const char *name = routines[BENCH_ROUTINE].name;
    const int64_t n = options->size, budget = budget_for(n, cases[BENCH_ROUTINE].budget);
    const int64_t small = rehearsal_order(n);
    const double mebibytes = (double)budget / (1 << 20);
    struct result spilled = {0}, resident = {0}, ignored = {0};
    struct side ours = {.name = "Sluice, spilling",
                        .run = run_rate,
                        .context = &(struct run){n, budget, &spilled},
                        .rehearsal = &(struct run){
                            small, budget_for(small, cases[BENCH_ROUTINE].budget), &ignored}};
    struct side peer = {.name = "Sluice in memory",
                        .run = run_rate,
                        .context = &(struct run){n, 0, &resident},
                        .rehearsal = &(struct run){small, 0, &ignored}};
    measure((struct side *[]){&ours, &peer}, 2, options->pairs);
    table_row((struct goal){"GFlop/s", HIGHER, cases[BENCH_ROUTINE].target, options->judged}, &ours,
              &peer, "%s n=%" PRId64 " in %.4g MiB", name, n, mebibytes);

    const struct side peak = {.figures = {spilled.peak_bytes / 1e6}, .count = 1};
    const struct side limit = {
        .name = "the budget + 100 MB", .figures = {(double)budget / 1e6 + 100}, .count = 1};
    table_row((struct goal){"MB", LOWER, 1, options->judged}, &peak, &limit,
              "memory of %s n=%" PRId64 " in %.4g MiB", name, n, mebibytes);
    table_note(BENCH_NAME
               ": %d pairs; tile %d, in memory %d; the memory is the largest peak of any run",
               options->pairs, spilled.tile, resident.tile);
}

static void compare_traffic(const struct options *options)
{
    const int64_t budget = budget_for(options->size, cases[BENCH_ROUTINE].traffic_budget);
    const struct result result = factor(options->size, budget);
    const double n = (double)options->size, S = (double)budget / sizeof(double);
    const struct side loaded = {.figures = {result.loaded_bytes / sizeof(double) / 1e6},
                                .count = 1};
    const struct side bound = {.name = "n^3 / (3 sqrt(2 S)) + n^2 / 2",
                               .figures = {(n * n * n / (3 * sqrt(2 * S)) + n * n / 2) / 1e6},
                               .count = 1};
    table_row((struct goal){"million", LOWER, 1.7, options->judged}, &loaded, &bound,
              "elements loaded, n=%" PRId64 " in %.3g MiB", options->size,
              (double)budget / (1 << 20));
    table_note(BENCH_NAME ": the elements are those of one run, with tile %d, at %.1f GFlop/s",
               result.tile, result.gflops);
}

/* A flow that has set scratch space aside says how it reaches that space. */
static void describe_scratch(void)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64, .rows = 1024, .cols = 1024};
    sluice_flow *flow = NULL;
    sluice_data *matrix = NULL;
    check(sluice_flow_create((const char *const[]){"gpus=0", "host-memory=1M", NULL}, &flow));
    check(sluice_matrix_create(flow, &spec, &matrix));
    sluice_reserve(flow, matrix, 1);
    check(sluice_wait(flow));

    bool is_direct = false;
    const char *topic = NULL, *text = NULL;
    for (int i = 0; (text = sluice_flow_fact(flow, i, &topic)); i++) {
        if (strcmp(topic, "scratch") == 0) {
            table_note(BENCH_NAME ": %s", text);
            is_direct |= strncmp(text, "direct", strlen("direct")) == 0;
        }
    }
    if (!is_direct)
        table_note(BENCH_NAME
                   ": the scratch folder gives NO DIRECT I/O, so the rate may be that of the "
                   "page cache, and not of a disk; set SLUICE_SCRATCH to another folder");
    check(sluice_flow_destroy(flow));
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", FULL_ORDER, 1500, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    unsetenv("SLUICE_HOST_MEMORY");
    describe_scratch();
    compare_rate(&options);
    if (cases[BENCH_ROUTINE].traffic_budget)
        compare_traffic(&options);
    return 0;
}
