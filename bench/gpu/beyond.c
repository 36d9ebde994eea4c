/* Cholesky beyond a GPU's budget and beyond its memory, against cuSOLVER on a resident matrix. */
#include "gpu/xpotrf.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { FULL_SIZE = 60000, BUDGET_GIB = 4 };

struct bench {
    struct options options;
    struct goal goal;
    struct side peer;
};

/* Only the pages that are written take memory, so a triangle takes half. */
static double *sparse_array_create(int64_t count)
{
    const size_t bytes = (size_t)count * sizeof(double);
    void *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (array == MAP_FAILED)
        die("no addresses for an array of %zu bytes", bytes);
    madvise(array, bytes, MADV_NOHUGEPAGE);
    return array;
}

/* The peer gets a matrix of order `n`, or a smaller one if that does not fit. */
static void open_peer(int64_t n, struct dense_problem *problem, struct xpotrf *solver)
{
    for (*problem = dense_problem_create(n); !xpotrf_open(problem, solver);
         *problem = dense_problem_create(n)) {
        dense_problem_destroy(problem);
        n = n * 7 / 8;
        if (n == 0)
            die("the GPU has no memory left for cuSOLVER");
    }
}

static void compare_pinned(struct bench *bench, struct factoring factoring)
{
    const int64_t n = factoring.problem->n;
    struct dense_problem resident;
    struct xpotrf solver;
    open_peer(n, &resident, &solver);
    factoring.array = pinned_create(n * n);

    struct xpotrf_run run = {&solver, factoring.array, SLUICE_LOWER, COPY_NONE};
    run.part = xpotrf_better_triangle(&solver, factoring.array, bench->options.peer);
    xpotrf_make_side(&bench->peer, &run);
    struct side ours = {.name = "Sluice", .run = factor_in_place, .context = &factoring};
    measure((struct side *[]){&ours, &bench->peer}, 2, bench->options.pairs);
    bench->peer.context = NULL; /* only its figures are used from here on */
    table_row(bench->goal, &ours, &bench->peer, "gpu budget n=%" PRId64 ", pinned", n);
    table_note("gpu beyond: cuSOLVER has n=%" PRId64 "; Sluice has tile %" PRId64, resident.n,
               factoring_tile(&factoring));

    NVIDIA(cuMemFreeHost, factoring.array);
    xpotrf_close(&solver);
    dense_problem_destroy(&resident);
}

static void compare_within_budget(struct bench *bench)
{
    const int64_t n = bench->options.size;
    struct dense_problem problem = dense_problem_create(n);
    const int64_t budget = scaled_budget(BUDGET_GIB, n, FULL_SIZE);
    struct factoring factoring = {.flow = gpu_flow_create(budget), .problem = &problem};
    table_note("gpu beyond: the budget is %" PRId64 " MiB", budget >> 20);
    compare_pinned(bench, factoring);

    factoring.array = array_create(n * n);
    struct side ours = {.name = "Sluice", .run = factor_in_place, .context = &factoring};
    measure((struct side *[]){&ours}, 1, bench->options.pairs);
    table_row(bench->goal, &ours, &bench->peer, "gpu budget n=%" PRId64 ", pageable", n);
    free(factoring.array);
    check(sluice_flow_destroy(factoring.flow));
    dense_problem_destroy(&problem);
}

/* One run, as it is long, against the peer's median. */
static void compare_once(const struct bench *bench, struct factoring factoring, int64_t n,
                         const char *memory)
{
    struct dense_problem problem = dense_problem_create(n);
    factoring.problem = &problem;
    const struct side ours = {.figures = {factor_in_place(&factoring)}, .count = 1};
    struct side peer = bench->peer;
    peer.figures[0] = summarize(peer.figures, peer.count).median;
    peer.count = 1;
    table_row(bench->goal, &ours, &peer, "gpu oversize n=%" PRId64 ", %s", n, memory);
    dense_problem_destroy(&problem);
}

static void compare_oversized(const struct bench *bench)
{
    int64_t budget = 0;
    const double bytes = oversized_bytes(bench->options.size, FULL_SIZE, &budget);
    if (!host_can_hold("gpu beyond: a matrix larger than the GPU's memory", bytes))
        return;
    table_note("gpu beyond: %.2f GB is oversized: the whole pinned array, of which Sluice needs "
               "one triangle, and the triangle alone of the pageable one",
               1e-9 * bytes);

    struct factoring factoring = {.flow = gpu_flow_create(budget)};
    int64_t n = (int64_t)sqrt(bytes / sizeof(double));
    factoring.array = pinned_create(n * n);
    compare_once(bench, factoring, n, "pinned");
    NVIDIA(cuMemFreeHost, factoring.array);

    n = (int64_t)sqrt(2 * bytes / sizeof(double));
    factoring.array = sparse_array_create(n * n);
    compare_once(bench, factoring, n, "pageable");
    munmap(factoring.array, (size_t)(n * n) * sizeof(double));
    check(sluice_flow_destroy(factoring.flow));
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", FULL_SIZE, 600, 3};
    struct bench bench = {.options = options_parse(argc, argv, &defaults)};
    const char *missing = nvidia_open();
    if (missing) {
        table_note("gpu beyond: unmeasured: %s", missing);
        return EXIT_UNMEASURED;
    }
    const bool is_real = note_gpu("gpu beyond");
    bench.goal = (struct goal){"GFlop/s", HIGHER, 0.9, bench.options.judged && is_real};
    if (!host_can_hold("gpu beyond: every row",
                       pow((double)bench.options.size, 2) * sizeof(double)))
        return EXIT_UNMEASURED;
    compare_within_budget(&bench);
    compare_oversized(&bench);
    return 0;
}
