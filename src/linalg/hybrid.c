#include "linalg/hybrid.h"

#include "kernels/background.h"
#include "kernels/cpu/element.h"
#include "linalg/blocking.h"

#include <math.h>

/* The rate of cores varies, and to finish early costs less than to be late. */
static const double TRUST_IN_CORES = 0.95;
/* A busy core is slower to take up a copy for a GPU, which can cost the GPUs about so much. */
static const double LEAST_SHARE = 0.03;
/* Two operands come down before the cores start, and a result goes up after they end. */
enum { TRANSFERS_IN_LINE = 3, LEAST_TILES_IN_HOST = 8 };

/*
 * With an owner function a rank cannot count its own work cheaply, TF32 is faster than anything
 * that the profile knows, and an array in a GPU should stay there.
 */
static bool may_use_cores(const struct matrix *result)
{
    const struct backing *backing = &result->data.backing;
    return flow_scale(result->data.flow)->cores_a_gpu > 0 && sluice_flow_gpus(result->data.flow) &&
           !result->spec.prefer_cores && !result->spec.owner && !result->is_coarse &&
           !(backing->is_array && backing->array_place != HOST);
}

struct hybrid hybrid_open(const struct matrix *result, int64_t depth, double operand_bytes)
{
    const struct flow_scale *scale = flow_scale(result->data.flow);
    const double tile_bytes = fmax(bytes_of_a_tile(result), operand_bytes);
    struct hybrid step = {.result = result, .last_i = -1};
    if (!may_use_cores(result) || LEAST_TILES_IN_HOST * tile_bytes > (double)scale->host_bytes)
        return step;

    const struct profile *profile = scale->profile;
    const sluice_type type = result->spec.type;
    const double size = (double)sluice_type_size(type);
    const double flops = (type_is_complex(type) ? 8 : 2) * (double)depth;
    const double width = (double)min64(result->rows.size, result->cols.size);
    const double slice = fmin(width, BACKGROUND_SLICE);
    const double link = fmin(profile->to_gpu.bytes_a_second, profile->from_gpu.bytes_a_second);

    /* In elements a second. Overlapping kernels bring a GPU near its peak on small tiles too. */
    const double gpu = rate_peak(gemm_curve(&profile->gpu, type)) / flops;
    const double core =
        rate_at(gemm_curve(&profile->core, type), fmin(slice, (double)depth)) / flops;
    const double fed = link / (size * (1 + (double)depth / width));
    const double cores = TRUST_IN_CORES * fmin(core * scale->cores_a_gpu, fed);

    step.share = cores < LEAST_SHARE * gpu ? 0 : cores / (cores + gpu);
    const double slice_seconds = slice * slice / core * fmin(1, width / (double)depth);
    step.delay =
        gpu * (slice_seconds + TRANSFERS_IN_LINE * (profile->to_gpu.latency + tile_bytes / link));
    step.gpus = sluice_flow_gpus(result->data.flow);
    step.room = (double)scale->host_bytes / 2 / size / step.gpus;
    return step;
}

static int gpu_of(const struct hybrid *step, int64_t i, int64_t j)
{
    const sluice_data *data = &step->result->data;
    return data->ops->place(data, i, j, step->gpus);
}

void hybrid_count(struct hybrid *step, int64_t i, int64_t j, double work)
{
    const int gpu = gpu_of(step, i, j);
    step->unplaced[gpu] += work;
    step->of_gpu[gpu] += work;
}

void hybrid_count_fixed(struct hybrid *step, double work)
{
    for (int gpu = 0; gpu < step->gpus; gpu++)
        step->of_gpu[gpu] += work / step->gpus;
}

/* How much of one GPU's `work` the cores can take. */
static double allowance(const struct hybrid *step, double work)
{
    return fmin(step->share * (work - step->delay), step->room);
}

void hybrid_place(struct hybrid *step, int64_t i, int64_t j, double work)
{
    if (!step->share)
        return;
    const int gpu = gpu_of(step, i, j);
    if (i != step->last_i || j != step->last_j)
        flow_set_background(step->result->data.flow,
                            step->unplaced[gpu] <= allowance(step, step->of_gpu[gpu]));
    step->unplaced[gpu] -= work;
    step->last_i = i;
    step->last_j = j;
}

void hybrid_end(const struct hybrid *step)
{
    flow_set_background(step->result->data.flow, false);
}

int64_t hybrid_first_column(const struct matrix *result, int64_t k, int64_t left, int64_t right,
                            int passes)
{
    const struct hybrid step = hybrid_open(result, passes * result->rows.size, 0);
    const struct stride own = matrix_own(result, COLS, left);
    if (!step.share || own.first >= right)
        return right;

    const double height =
        (double)(result->spec.rows - tiling_cut(result->rows, k)) / result->spec.grid_rows;
    const int64_t last = own.first + round_down(right - 1 - own.first, own.step);
    const double width = (double)(last - own.first) / (double)own.step * (double)result->cols.size +
                         (double)tiling_extent(result->cols, last);
    double spare = step.gpus * allowance(&step, height * width / step.gpus);
    int64_t first = right;
    /* The next panel is never theirs. */
    for (int64_t j = last; j >= own.first && j > k + 1; j -= own.step) {
        spare -= height * (double)tiling_extent(result->cols, j);
        if (spare < 0)
            break;
        first = j;
    }
    return first;
}
