/* Curves of rates, and typical figures for those that a profile leaves out. */
#include "base/number.h"
#include "machine/profile_json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A kernel's rate is `share` of GEMM's on large tiles, and half that at `lag` half orders. */
struct relative_rate {
    double share, lag;
};

static const struct typical {
    const char *key;
    double least_order, most_order;
    double bytes_a_flop, task_seconds;
    struct relative_rate kernels[TIMED_KERNELS];
} typical[] = {
    [PROCESSOR_CORE] = {"cores",
                        8,
                        2048,
                        0.2,
                        1e-6,
                        {{1, 0}, {0.9, 2}, {0.8, 3}, {0.75, 5}, {0.65, 3}, {0.65, 3}}},
    [PROCESSOR_GPU] =
        {"gpus", 32, 16384, 0.1, 5e-6, {{1, 0}, {0.9, 1}, {0.7, 2}, {0.5, 6}, {0.5, 4}, {0.5, 4}}},
};

double rate_at(const struct rate_curve *curve, double order)
{
    if (curve->count == 0)
        return 0;
    struct rate_point below = {0, 0};
    for (int i = 0; i < curve->count; i++) {
        const struct rate_point above = curve->points[i];
        if (order <= above.order)
            return below.flops + (above.flops - below.flops) * (order - below.order) /
                                     (above.order - below.order);
        below = above;
    }
    return below.flops;
}

double rate_peak(const struct rate_curve *curve)
{
    double peak = 0;
    for (int i = 0; i < curve->count; i++)
        peak = fmax(peak, curve->points[i].flops);
    return peak;
}

double order_reaching(const struct rate_curve *curve, double share)
{
    const double wanted = share * rate_peak(curve);
    struct rate_point below = {0, 0};
    for (int i = 0; i < curve->count; i++) {
        const struct rate_point above = curve->points[i];
        if (above.flops >= wanted)
            return below.order + (above.order - below.order) * (wanted - below.flops) /
                                     (above.flops - below.flops);
        below = above;
    }
    return below.order;
}

/* Packed bytes mostly cross to the host, so a launch costs a fifth of the time of one so large. */
int64_t profile_fusion_bytes(const struct profile *profile)
{
    enum { LAUNCH_TIMES = 4, LEAST_KIB = 64, MOST_KIB = 8192 };
    if (!profile || !profile->gpu.count)
        return USUAL_FUSION_BYTES;
    const double bytes =
        LAUNCH_TIMES * profile->gpu.task_seconds * profile->from_gpu.bytes_a_second;
    return KIB * (int64_t)fmin(fmax(bytes / KIB, LEAST_KIB), MOST_KIB);
}

/* The order at which GEMM reaches half its rate. A faster GPU needs more work to fill it. */
static double half_order(enum processor_kind kind, double flops)
{
    return kind == PROCESSOR_CORE ? 24 : 400 * cbrt(flops / 1e13);
}

static double ramp(double order, double half)
{
    return order * order / (order * order + half * half);
}

/* At the powers of two and half way between them. */
struct rate_curve typical_curve(enum processor_kind kind, double flops)
{
    struct rate_curve curve = {0};
    for (int i = 0; i < MOST_RATE_POINTS; i++) {
        const double order = ldexp(typical[kind].least_order, i / 2) * (i % 2 ? 1.5 : 1);
        if (order <= typical[kind].most_order)
            curve.points[curve.count++] =
                (struct rate_point){order, flops * ramp(order, half_order(kind, flops))};
    }
    return curve;
}

static struct rate_curve curve_like(enum processor_kind kind, const struct rate_curve *gemm,
                                    struct relative_rate relative)
{
    const double half = relative.lag * half_order(kind, rate_peak(gemm));
    struct rate_curve curve = typical_curve(kind, 1);
    for (int i = 0; i < curve.count; i++) {
        struct rate_point *point = &curve.points[i];
        point->flops = rate_at(gemm, point->order) * relative.share * ramp(point->order, half);
    }
    return curve;
}

void profile_assume(struct profile *profile, const char *key)
{
    char *list = profile->assumed;
    const size_t length = strlen(key), used = strlen(list);
    if (length == 0 || used + length + 2 > sizeof profile->assumed)
        return;
    for (const char *at = strstr(list, key); at; at = strstr(at + 1, key))
        if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return;
    snprintf(list + used, sizeof profile->assumed - used, "%s%s", used ? "," : "", key);
}

static bool lacks(struct profile *profile, bool is_absent, const char *object, const char *key)
{
    char path[64];
    if (is_absent) {
        snprintf(path, sizeof path, "%s.%s", object, key);
        profile_assume(profile, path);
    }
    return is_absent;
}

static void fill_in_processor(struct profile *profile, enum processor_kind kind,
                              struct processor_profile *processor)
{
    const struct typical *usual = &typical[kind];
    const struct rate_curve *gemm = &processor->in_double[TIMED_GEMM];
    if (lacks(profile, processor->bytes_a_second == 0, usual->key, "bandwidth"))
        processor->bytes_a_second = usual->bytes_a_flop * rate_peak(gemm);
    if (lacks(profile, processor->task_seconds == 0, usual->key, "task_seconds"))
        processor->task_seconds = usual->task_seconds;
    for (int i = 0; i < TIMED_KERNELS; i++)
        if (lacks(profile, processor->in_double[i].count == 0, usual->key, timed_kernel_keys[i]))
            processor->in_double[i] = curve_like(kind, gemm, usual->kernels[i]);
    if (lacks(profile, processor->gemm_in_single.count == 0, usual->key, "gemm_single"))
        processor->gemm_in_single = curve_like(kind, gemm, (struct relative_rate){2, 0});
}

void profile_fill_in(struct profile *profile)
{
    static const struct link_profile typical_bus = {10e-6, 12e9};
    fill_in_processor(profile, PROCESSOR_CORE, &profile->core);
    if (profile->gpu.count == 0)
        return;
    fill_in_processor(profile, PROCESSOR_GPU, &profile->gpu);
    if (lacks(profile, profile->to_gpu.bytes_a_second == 0, "links", "to_gpu"))
        profile->to_gpu = typical_bus;
    if (lacks(profile, profile->from_gpu.bytes_a_second == 0, "links", "from_gpu"))
        profile->from_gpu = profile->to_gpu;
}
