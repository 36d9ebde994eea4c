#include "probe/workbench.h"

#include "base/number.h"
#include "base/random.h"
#include "base/status.h"
#include "flow/services.h"
#include "kernels/kernels.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PERIOD = 65521,     /* of the inputs; a prime, so that no two columns of a matrix are alike */
    SECOND_INPUT = 256, /* where B starts */
    PANEL_TILES = 8,
    /* A factorization has about so many tiles for each core, and they do not fit its cache. */
    INPUT_TILES = 8,
    OUTPUT_TILES = 64,
    GPU_TILES = 3,
    LEAST_BLOCK = 32,
    CALLS_A_WAIT = 64,
    SAMPLES = 16
};

/* Sluice's tiles on cores are multiples of 24. */
static const int core_tiles[] = {24, 48, 96, 144, 192, 288, 384, 576, 768, 1152, 0};
static const int gpu_tiles[] = {128, 256, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 0};
static const int products[] = {32,   64,   100,  128,  255,  256,  500,  512,
                               1023, 1024, 2000, 2048, 4095, 4096, 8192, 0};

/* As Cholesky, LU and QR call them. The flops are multiples of the order's cube. */
static const struct timed {
    const sluice_kernel *kernel;
    int tile_count;
    double flops;
    struct tile_op op;
} timed[] = {
    [TIMED_GEMM] = {&tile_gemm, 3, 2, {.trans_b = 'C', .alpha = -1, .beta = 1}},
    [TIMED_HERK] = {&tile_herk, 2, 1, {.alpha = -1, .beta = 1}},
    [TIMED_TRSM] = {&tile_trsm, 2, 1, {.side = 'R', .trans_a = 'C', .alpha = 1}},
    [TIMED_POTRF] = {&tile_potrf, 1, 1.0 / 3, {0}},
    [TIMED_LU_PANEL] = {&tile_getrf, 2, PANEL_TILES - 1.0 / 3, {0}},
    [TIMED_QR_PANEL] = {&tile_geqrt, 2, 2 * (PANEL_TILES - 1.0 / 3), {0}},
    [PRODUCT] = {&tile_gemm, 3, 2, {.alpha = 1}},
    [PRODUCT_WITH_COPIES] = {&tile_gemm, 3, 2, {.alpha = 1}},
    [COPIES_ALONE] = {NULL, 0, 2, {0}},
};

static int64_t element_bytes(const struct workbench *bench)
{
    return (int64_t)sluice_type_size(bench->type);
}

/* Of either half, in elements. */
static int64_t capacity(const struct workbench *bench)
{
    return bench->bytes / 2 / element_bytes(bench);
}

static char *element(const struct workbench *bench, int64_t index)
{
    return bench->memory + index * element_bytes(bench);
}

static sluice_tile tile_at(const struct workbench *bench, int64_t index, int64_t rows, int64_t cols)
{
    return (sluice_tile){
        .data = element(bench, index), .rows = rows, .cols = cols, .ld = rows, .type = bench->type};
}

/* All bits vary, since chips draw less power on simple numbers, and then run faster. */
static double input_value(int64_t index)
{
    uint64_t state = (uint64_t)(index % PERIOD);
    return random_unit(&state) - 0.5;
}

static sluice_status move(const struct workbench *bench, struct device_copy copy)
{
    if (bench->gpu)
        return site_copy(bench->gpu, copy);
    memcpy(copy.to, copy.from, (size_t)copy.width);
    return SLUICE_OK;
}

static sluice_status write_period(const struct workbench *bench, int64_t index)
{
    void *values = malloc(PERIOD * sizeof(double));
    if (!values)
        return fail_memory("the probe's operands");
    for (int i = 0; i < PERIOD; i++) {
        if (bench->type == SLUICE_F32)
            ((float *)values)[i] = (float)input_value(i);
        else
            ((double *)values)[i] = input_value(i);
    }
    const sluice_status status = move(bench, site_route(bench->gpu, element(bench, index), NULL,
                                                        values, PERIOD * element_bytes(bench)));
    free(values);
    return status;
}

/* Only as far as the points need, so that a short probe touches little memory. */
static sluice_status fill(struct workbench *bench, int64_t count)
{
    sluice_status status = SLUICE_OK;
    if (!bench->filled) {
        status = write_period(bench, 0);
        if (!status)
            status = write_period(bench, capacity(bench));
        bench->filled = PERIOD;
    }
    count = min64(round_up(count, PERIOD), capacity(bench));
    while (!status && bench->filled < count) {
        const int64_t more = min64(bench->filled, count - bench->filled);
        for (int half = 0; !status && half < 2; half++)
            status =
                move(bench,
                     site_route(bench->gpu, element(bench, half * capacity(bench) + bench->filled),
                                bench->gpu, bench->memory, more * element_bytes(bench)));
        bench->filled += more;
    }
    return status;
}

/* Of the square block of a product that falls to one of its sharers. */
static int64_t block_side(const struct workbench *bench, int64_t order)
{
    const int64_t side = round_up((int64_t)((double)order / sqrt(bench->sharers)), 8);
    return bench->sharers == 1 ? order : min64(max64(side, LEAST_BLOCK), order);
}

static bool is_panel(int kind)
{
    return kind == TIMED_LU_PANEL || kind == TIMED_QR_PANEL;
}

/* In either half. */
static int64_t elements_needed(const struct workbench *bench, int kind, int64_t order)
{
    if (kind == PRODUCT)
        return block_side(bench, order) * order + SECOND_INPUT;
    return (is_panel(kind) ? PANEL_TILES + 1 : 3) * order * order;
}

double timed_flops(int kind, int64_t order)
{
    return timed[kind].flops * pow((double)order, 3);
}

void workbench_add_curve(struct workbench *bench, int kind)
{
    const int *tiles = bench->gpu ? gpu_tiles : core_tiles;
    for (const int *next = kind < PRODUCT ? tiles : products; *next; next++) {
        const int64_t order = *next;
        if (elements_needed(bench, kind, order) > capacity(bench) ||
            (kind > PRODUCT && order * order + SECOND_INPUT > capacity(bench->pinned)))
            return;
        double flops = timed_flops(kind, order);
        if (kind == PRODUCT) /* the blocks of all sharers, who may be more than there are blocks */
            flops *= fmin(bench->sharers * pow((double)block_side(bench, order) / (double)order, 2),
                          block_side(bench, order) > LEAST_BLOCK ? bench->sharers : 1);
        bench->points[bench->count++] =
            (struct point){.kind = kind, .size = order, .amount = flops};
    }
}

static sluice_status run(const struct workbench *bench, struct device_slot *slot,
                         const sluice_kernel *kernel, const sluice_tile tiles[], int count,
                         struct tile_op op)
{
    return task_run_apart(bench->flow, bench->gpu ? slot : NULL, kernel, tiles, count, &op);
}

static sluice_status finish(const struct workbench *bench, struct device_slot *slot)
{
    sluice_status status = bench->gpu ? site_finish(bench->gpu, slot->lane) : SLUICE_OK;
    if (!status && slot->check)
        status = slot->check(slot);
    slot->check = NULL;
    return status;
}

/* A new panel, or a matrix so near the identity that any number of solves with it stay finite. */
static sluice_status renew(const struct workbench *bench, struct device_slot *slot, sluice_tile A)
{
    const bool is_square = A.rows == A.cols;
    const sluice_tile tiles[] = {tile_at(bench, 0, A.rows, A.cols), A};
    sluice_status status =
        run(bench, slot, &tile_add, tiles, 2, (struct tile_op){.alpha = is_square ? 0x1p-24 : 1});
    if (!status && is_square)
        status = run(bench, slot, &tile_set, &A, 1, (struct tile_op){.alpha = 1, .beta = 1});
    return status ? status : finish(bench, slot);
}

static int64_t tiles_in_turn(const struct workbench *bench, int64_t order, int on_a_core)
{
    return min64(bench->gpu ? GPU_TILES : on_a_core, capacity(bench) / (order * order));
}

/* The first output tile is kept for triangles. */
static void choose_tiles(struct workbench *bench, int kind, int64_t n, sluice_tile tiles[3])
{
    const int64_t outputs = capacity(bench);
    const int64_t turn = bench->turn++;
    const int64_t inputs = tiles_in_turn(bench, n, INPUT_TILES);
    const int64_t side = block_side(bench, n);
    if (kind == PRODUCT) {
        tiles[0] = tile_at(bench, 0, side, n);
        tiles[1] = tile_at(bench, SECOND_INPUT, n, side);
        tiles[2] = tile_at(bench, outputs, side, side);
    } else if (kind > PRODUCT) {
        for (int i = 0; i < 3; i++)
            tiles[i] = tile_at(bench, outputs + i * n * n, n, n);
    } else if (is_panel(kind)) {
        tiles[0] = tile_at(bench, outputs + n * n, PANEL_TILES * n, n);
        tiles[1] = tile_at(bench, outputs, n, kind == TIMED_QR_PANEL ? n : 1);
        tiles[1].type = kind == TIMED_QR_PANEL ? bench->type : SLUICE_I64;
    } else {
        const int64_t next_output = 1 + turn % (tiles_in_turn(bench, n, OUTPUT_TILES) - 1);
        tiles[0] = tile_at(bench, kind >= TIMED_TRSM ? outputs : turn % inputs * n * n, n, n);
        tiles[1] = tile_at(bench, turn / inputs % inputs * n * n, n, n);
        tiles[kind == TIMED_GEMM ? 2 : 1] = tile_at(bench, outputs + next_output * n * n, n, n);
    }
}

static sluice_status call_with_copies(const struct workbench *bench, struct device_slot *slot,
                                      int kind, const sluice_tile tiles[])
{
    const struct workbench *host = bench->pinned;
    const int64_t bytes = tiles[0].rows * tiles[0].cols * element_bytes(bench);
    const struct device_copy copies[] = {
        site_route(bench->gpu, tiles[0].data, NULL, element(host, 0), bytes),
        site_route(bench->gpu, tiles[1].data, NULL, element(host, SECOND_INPUT), bytes),
        site_route(NULL, element(host, capacity(host)), bench->gpu, tiles[2].data, bytes)};
    sluice_status status = SLUICE_OK;
    for (int i = 0; !status && i < COUNT_OF(copies); i++) {
        if (i == 2 && kind == PRODUCT_WITH_COPIES)
            status = run(bench, slot, &tile_gemm, tiles, 3, timed[kind].op);
        if (!status)
            status = slot->device->ops->copy(slot->device, slot->lane, &copies[i]);
    }
    return status ? status : finish(bench, slot);
}

static sluice_status call(const struct workbench *bench, struct device_slot *slot, int kind,
                          const sluice_tile tiles[])
{
    if (kind > PRODUCT)
        return call_with_copies(bench, slot, kind, tiles);
    if (kind != PRODUCT || !bench->blas)
        return run(bench, slot, timed[kind].kernel, tiles, timed[kind].tile_count, timed[kind].op);
    other_blas_multiply(bench->blas, tiles);
    return SLUICE_OK;
}

/* A kernel that overwrites its input gets a new one for each call, which is not timed. */
static sluice_status repeat_calls(struct workbench *bench, const struct point *point,
                                  int64_t repeats, double *seconds)
{
    const int kind = point->kind;
    const bool destroys = kind == TIMED_POTRF || is_panel(kind);
    struct device_slot slot = {.device = bench->gpu ? bench->gpu->device : NULL,
                               .lane = LANE_URGENT};
    sluice_tile tiles[3];
    choose_tiles(bench, kind, point->size, tiles);
    sluice_status status = kind == TIMED_TRSM ? renew(bench, &slot, tiles[0]) : SLUICE_OK;
    while (!status && repeats > 0) {
        if (destroys)
            status = renew(bench, &slot, tiles[0]);
        const double start = point_clock();
        for (int i = 0; !status && repeats > 0 && i < (destroys ? 1 : CALLS_A_WAIT); i++) {
            status = call(bench, &slot, kind, tiles);
            choose_tiles(bench, kind, point->size, tiles);
            repeats--;
        }
        if (!status)
            status = finish(bench, &slot);
        *seconds += point_clock() - start;
    }
    return status;
}

/* Compare the corners, and more elements at random, with plain sums. */
static sluice_status check_product(struct workbench *bench, const struct point *point)
{
    const struct workbench *holder = point->kind == PRODUCT ? bench : bench->pinned;
    const int64_t n = point->size;
    const int64_t side = block_side(bench, n);
    const double tolerance =
        8 * (double)n * (bench->type == SLUICE_F32 ? FLT_EPSILON : DBL_EPSILON);
    uint64_t state = (uint64_t)bench->turn;
    sluice_status status = SLUICE_OK;
    for (int sample = 0; !status && !bench->wrong_order && sample < SAMPLES; sample++) {
        const int64_t i = sample < 4 ? sample % 2 * (side - 1) : random_below(&state, (int)side);
        const int64_t j = sample < 4 ? sample / 2 * (side - 1) : random_below(&state, (int)side);
        double sum = 0;
        for (int64_t k = 0; k < n; k++)
            sum += input_value(i + k * side) * input_value(SECOND_INPUT + k + j * n);
        union {
            float in_single;
            double in_double;
        } found = {0};
        status = move(holder, site_route(NULL, &found, holder->gpu,
                                         element(holder, capacity(holder) + i + j * side),
                                         element_bytes(bench)));
        const double value = bench->type == SLUICE_F32 ? found.in_single : found.in_double;
        if (!status && !(fabs(value - sum) <= tolerance))
            bench->wrong_order = n;
    }
    return status;
}

static sluice_status time_point(void *context, const struct point *point, int64_t repeats,
                                double *seconds)
{
    struct workbench *bench = context;
    struct device *device = bench->gpu ? bench->gpu->device : NULL;
    const int64_t n = point->size;
    const int64_t in_turn = point->kind <= TIMED_TRSM ? tiles_in_turn(bench, n, OUTPUT_TILES) : 0;
    sluice_status status =
        fill(bench, max64(elements_needed(bench, point->kind, n), in_turn * n * n));
    if (!status && point->kind > PRODUCT)
        status = fill(bench->pinned, n * n + SECOND_INPUT);
    if (!status && device)
        status = device->ops->enter(device);
    if (status)
        return status;
    status = repeat_calls(bench, point, repeats, seconds);
    if (device)
        device->ops->leave(device);
    const bool is_product = point->kind == PRODUCT || point->kind == PRODUCT_WITH_COPIES;
    return !status && is_product ? check_product(bench, point) : status;
}

sluice_status workbench_time(struct workbench *bench, double seconds)
{
    const int curves = points_count_curves(bench->points, bench->count);
    /* A curve costs about twice its last point, and runs four times or more. */
    const struct timing_plan plan = {time_point, bench, seconds, seconds / (8 * curves)};
    return points_time(bench->points, bench->count, plan);
}
