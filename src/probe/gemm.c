/* The part "gemm", and its half on cores. All cores of a node work at once, as in a real run. */
#include "probe/gemm.h"

#include "base/number.h"
#include "base/status.h"
#include "flow/services.h"
#include "machine/blas_threads.h"
#include "probe/crew.h"
#include "probe/node.h"

#include <math.h>
#include <sluice/matrix.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define LEAST_ROOM (2 * MIB)
#define MOST_ROOM (96 * MIB)
enum { EMPTY_TASKS = 1000, EMPTY_TRIALS = 5, CLAIMED_FLOPS = 100000 };
static const double SHARE_OF_CORES = 0.6; /* where there are GPUs too */
/* Some systems count a thread's time in ticks of 10 ms. */
static const double LEAST_SECONDS_FOR_A_SHARE = 0.5;

struct core_run {
    struct probe *probe;
    int count;
    int64_t room;
    double seconds;
    struct curves (*curves)[PRECISIONS]; /* of each core */
    double *shares;                      /* of the time, for which each thread had its core */
};

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

/* They claim a cost, or they would skip the queues that a tile's task goes through. Collective. */
static sluice_status time_empty_tasks(struct probe *probe)
{
    static const sluice_kernel empty = {.name = "empty", .cpu = do_nothing};
    sluice_flow *flow = probe->flow;
    const int64_t rank = sluice_flow_rank(flow);
    const int ranks = sluice_flow_ranks(flow);
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = ranks,
                                     .cols = 3,
                                     .tile_rows = 1,
                                     .tile_cols = 1,
                                     .grid_rows = ranks,
                                     .grid_cols = 1};
    sluice_data *A = NULL;
    sluice_matrix_create(flow, &spec, &A);
    sluice_status status = sluice_wait(flow);
    double seconds[EMPTY_TRIALS];
    for (int trial = 0; !status && trial < EMPTY_TRIALS; trial++) {
        const double start = point_clock();
        sluice_skip(flow, rank * EMPTY_TASKS);
        for (int i = 0; i < EMPTY_TASKS; i++)
            sluice_submit(flow, &empty, SLUICE_READ(A, rank, 0), SLUICE_READ(A, rank, 1),
                          SLUICE_UPDATE(A, rank, 2), SLUICE_COST(CLAIMED_FLOPS));
        sluice_skip(flow, (ranks - 1 - rank) * EMPTY_TASKS);
        status = sluice_wait(flow);
        seconds[trial] = (point_clock() - start) / EMPTY_TASKS;
    }
    sluice_data_destroy(A);
    if (!status && probe->node->is_first)
        probe_record(probe, (struct subject){.test = "tile.core.empty"}, SECONDS,
                     spread_of_times(seconds, EMPTY_TRIALS));
    return status ? status : sluice_wait(flow);
}

static double thread_seconds(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static sluice_status time_on_core(void *context, int index)
{
    const struct core_run *run = context;
    struct workbench bench = {.flow = run->probe->flow,
                              .bytes = run->room,
                              .blas = run->probe->blas,
                              .sharers = run->count};
    bench.memory =
        mmap(NULL, (size_t)run->room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bench.memory == MAP_FAILED)
        return fail_memory("the probe's operands");
    madvise(bench.memory, (size_t)run->room, MADV_HUGEPAGE); /* as the flow's own tiles are */
    if (bench.blas)
        other_blas_exchange_threads(bench.blas, true, 1);
    const double start = point_clock(), used = thread_seconds();
    sluice_status status = SLUICE_OK;
    for (int precision = 0; !status && precision < PRECISIONS; precision++)
        status = curves_time(&bench, precision, TIMED_GEMM, PRODUCT, run->seconds,
                             &run->curves[index][precision]);
    run->shares[index] = fmin((thread_seconds() - used) / (point_clock() - start), 1);
    munmap(bench.memory, (size_t)run->room);
    return status;
}

static sluice_status run_cores(struct core_run *run)
{
    const struct other_blas *blas = run->probe->blas;
    struct blas_hold hold;
    blas_threads_hold(&hold);
    const int before = blas ? other_blas_exchange_threads(blas, false, 1) : 0;
    const sluice_status status = crew_run(run->count, worker_cores(run->probe), time_on_core, run);
    if (blas)
        other_blas_exchange_threads(blas, false, before);
    blas_threads_release(&hold);
    return status;
}

/* Each thread counts as a trial. */
static void record_shares(const struct core_run *run)
{
    const struct spread rising = spread_of_times(run->shares, run->count);
    if (run->seconds >= LEAST_SECONDS_FOR_A_SHARE)
        probe_record(run->probe, (struct subject){.test = "gemm.cpu_share"}, SHARE,
                     (struct spread){rising.worst, rising.median, rising.best, run->count});
}

static sluice_status gemm_on_cores(struct probe *probe, double seconds,
                                   struct curves out[PRECISIONS])
{
    struct core_run run = {probe, sluice_flow_threads(probe->flow), .seconds = seconds};
    if (probe->blas)
        run.count = (int)min64(run.count, probe->blas->library.caller_limit);
    run.room = round_down(clamp64(probe_host_room(probe) / run.count, LEAST_ROOM, MOST_ROOM), MIB);
    run.curves = calloc((size_t)run.count, sizeof *run.curves);
    run.shares = calloc((size_t)run.count, sizeof *run.shares);
    const sluice_status status =
        run.curves && run.shares ? run_cores(&run) : fail_memory("the cores' figures");
    if (!status)
        record_shares(&run);
    for (int precision = 0; !status && precision < PRECISIONS; precision++) {
        struct curves *mean = &out[precision];
        *mean = run.curves[0][precision];
        for (int core = 1; core < run.count; core++) {
            const struct curves *own = &run.curves[core][precision];
            mean->wrong_order = max64(mean->wrong_order, own->wrong_order);
            for (int i = 0; i < mean->count; i++)
                point_average(&mean->points[i], &own->points[i], core);
        }
        curves_record(probe, mean, precision, 0);
    }
    free(run.curves);
    free(run.shares);
    return status;
}

sluice_status probe_gemm(struct probe *probe)
{
    const double end = point_clock() + probe->seconds;
    const sluice_status status = time_empty_tasks(probe);
    if (status)
        return status;
    const bool has_gpus = flow_scale(probe->flow)->gpus > 0;
    const double left = end - point_clock();
    struct curves cores[PRECISIONS] = {0};
    probe_absorb(probe, (struct subject){.test = "gemm.cores"},
                 gemm_on_cores(probe, has_gpus ? SHARE_OF_CORES * left : left, cores));
    if (node_gpu_count(probe->node))
        return gemm_on_gpus(probe, cores,
                            fmax(end - point_clock(), (1 - SHARE_OF_CORES) * left / 2));
    probe_skip_gpus(probe, "gemm.gpu");
    return SLUICE_OK;
}
