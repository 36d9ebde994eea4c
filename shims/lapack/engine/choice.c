#include "choice.h"

#include "machine.h"

#include <math.h>

/* What Sluice is up against. */
enum contest { GPUS_AGAINST_CORES, CORES_AGAINST_ONE, CORES_AGAINST_CORES, OWN_KERNELS, CONTESTS };

enum { NEVER = 0 };

/*
 * The least size of a call that is taken in each contest. The last two are for two cores, and
 * grow with the root of their number. `breadth` is the least length of any of the call's loops,
 * below which moving the data takes longer than the arithmetic; on GPUs it is four times as much.
 */
static const struct rule {
    int size[CONTESTS];
    int breadth;
} rules[FAMILIES] = {
    [GEMM] = {{2048, 512, NEVER, NEVER}, 128},
    [SYRK] = {{2048, 640, NEVER, NEVER}, 128},
    [HERK] = {{2048, 640, NEVER, NEVER}, 128},
    [TRSM] = {{2048, 640, NEVER, NEVER}, 128},
    [POTRF] = {{3072, 768, 2000, 2000}, 128},
    [POTRS] = {{2048, 640, NEVER, NEVER}, 128},
    [POTRI] = {{2048, 768, NEVER, NEVER}, 128},
    [POSV] = {{3072, 768, 2000, 2000}, 128},
    [GETRF] = {{3072, 1024, NEVER, 2000}, 128},
    [GETRS] = {{2048, 640, NEVER, NEVER}, 128},
    [GETRI] = {{2048, 768, NEVER, NEVER}, 128},
    [GESV] = {{3072, 1024, NEVER, 2000}, 128},
    [GEQRF] = {{2048, 768, 2000, 2000}, 32},
    [GELS] = {{2048, 768, 2000, 2000}, 32},
    [MIXED_POSV] = {{3072, 1024, NEVER, 3000}, 128},
    [MIXED_GESV] = {{3072, 1024, NEVER, 3000}, 128},
};

/* Twenty times the start of a flow on cores, which gain little; about the start of CUDA. */
static const double seconds_to_repay_cores = 0.2, seconds_to_repay_gpus = 1;
static const double flops_of_a_core = 30e9;

/* CONTESTS if Sluice cannot win, or if the program has held its library to fewer threads. */
static enum contest contest_of(struct means means)
{
    const int theirs = means.library_threads;
    if (means.has_gpus)
        return GPUS_AGAINST_CORES;
    if (means.threads < 2 || 2 * means.threads < theirs)
        return CONTESTS;
    if (theirs == NO_THREADS || (means.threads_are_asked && means.threads >= 2 * theirs))
        return CORES_AGAINST_ONE;
    if (means.threads > theirs && !means.threads_are_asked)
        return CONTESTS;
    return means.has_own_kernels ? OWN_KERNELS : CORES_AGAINST_CORES;
}

/*
 * On cores, the QR of a thin matrix is bound by its panels, or by finding LAPACK's reflectors from
 * a tree's. That beats the library only up to the width at which it starts to use blocks.
 */
static bool is_thin_qr(const struct call *call)
{
    enum { THIN_ASPECT = 8, WIDEST_UNBLOCKED = 128, LEAST_GOOD_WIDTH = 1000 };
    const struct shape shape = call->shape;
    const int length = call->family == GELS ? larger(shape.m, shape.n) : shape.m;
    const int width = smaller(shape.m, shape.n);
    return (call->family == GEQRF || call->family == GELS) && width > WIDEST_UNBLOCKED &&
           width < LEAST_GOOD_WIDTH && length / THIN_ASPECT >= width;
}

/* Our LU gains only in its real updates. One panel is no faster, and would be copied whole. */
static bool is_level_lu(const struct call *call, double least_size)
{
    const bool is_lu = call->family == GETRF || call->family == GESV || call->family == MIXED_GESV;
    return is_lu && (call->type == SLUICE_C64 || call->type == SLUICE_C128 ||
                     smaller(call->shape.m, call->shape.n) < least_size);
}

static int library_cores(struct means means)
{
    return larger(1, smaller(means.library_threads, means.threads));
}

/*
 * By a profile, the sizes for GPUs move with the order from which a GEMM on one GPU, with its four
 * copies and the call's overhead, takes two thirds of the library's time.
 */
static double gpu_size_factor(const struct call *call, struct means means)
{
    static const double overhead_seconds = 0.015, least_gain = 1.5, step = 1.1;
    enum { STEPS_DOWN = 14, STEPS_UP = 40 };
    const sluice_rates rates = means.rates;
    if (rates.gpu_flops == 0)
        return 1;
    for (int i = -STEPS_DOWN; i <= STEPS_UP; i++) {
        const double factor = pow(step, i);
        const double n = factor * rules[GEMM].size[GPUS_AGAINST_CORES];
        const double flops =
            (call->type == SLUICE_C64 || call->type == SLUICE_C128 ? 8 : 2) * n * n * n;
        const double copies = 4 * n * n * (double)sluice_type_size(call->type) / rates.to_gpu_bytes;
        if (least_gain * (overhead_seconds + copies + flops / rates.gpu_flops) <=
            flops / (rates.core_flops * library_cores(means)))
            return factor;
    }
    return INFINITY;
}

bool choice_is_faster(const struct call *call, struct means means)
{
    const struct rule *rule = &rules[call->family];
    const struct shape shape = call->shape;
    const enum contest contest = contest_of(means);
    if (contest == CONTESTS || rule->size[contest] == NEVER)
        return false;
    if (!means.has_gpus && is_thin_qr(call))
        return false;
    double size = rule->size[contest];
    if (contest == CORES_AGAINST_CORES || contest == OWN_KERNELS)
        size *= sqrt(means.threads / 2.0);
    else if (contest == GPUS_AGAINST_CORES)
        size *= gpu_size_factor(call, means);
    if (contest == OWN_KERNELS && is_level_lu(call, size))
        return false;
    const int breadth = rule->breadth * (means.has_gpus ? 4 : 1);
    return volume_of(shape) >= size * size * size &&
           smaller(smaller(shape.m, shape.n), shape.k) >= breadth;
}

bool choice_repays_start(double flops, struct means means)
{
    const double core = means.rates.core_flops > 0 ? means.rates.core_flops : flops_of_a_core;
    return flops / (core * library_cores(means)) >=
           (means.has_gpus ? seconds_to_repay_gpus : seconds_to_repay_cores);
}

/* In units of A. Factorizations hold a panel or two, and inverses two strips. */
static double extra_share(const struct call *call, bool has_gpus)
{
    const struct shape shape = call->shape;
    switch (call->family) {
    case GETRF:
    case GESV:
    case GETRI:
    case POTRI:
        return 0.25;
    case GEQRF:
    case GELS: /* a very tall A is factored by a tree, whose Q is formed to find the reflectors */
        return 0.25 + (larger(shape.m, shape.n) / 4 >= smaller(shape.m, shape.n)) +
               (call->family == GELS && shape.m < shape.n);
    case MIXED_POSV:
    case MIXED_GESV:
        return has_gpus ? 0.75 : 0.25;
    default:
        return 0;
    }
}

double choice_extra_bytes(const struct call *call, bool has_gpus)
{
    return extra_share(call, has_gpus) * call->shape.m * call->shape.n *
           (double)sluice_type_size(call->type);
}
