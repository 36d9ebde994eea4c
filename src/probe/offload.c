/* When a GPU starts to pay, from the curves of products. */
#include "probe/gemm.h"

#include <math.h>
#include <stdio.h>

/* Each figure sets the GPU's best against the cores' worst, then the medians, then the reverse. */
enum outlook { BEST, MEDIAN, WORST, OUTLOOKS };

static double pick(struct spread spread, int outlook)
{
    const double values[] = {spread.best, spread.median, spread.worst};
    return values[outlook];
}

static struct rate_curve curve_of(const struct curves *curves, int kind, int outlook)
{
    struct rate_curve curve = {0};
    for (const struct point *point = curves->points; point < curves->points + curves->count;
         point++)
        if (point->kind == kind && point->trials)
            curve.points[curve.count++] = (struct rate_point){
                (double)point->size, point->amount / pick(point_times(point), outlook)};
    return curve;
}

/* From which the GPU stays ahead; infinite if it is behind at the last. */
static double crossing(const struct rate_curve *gpu, const struct rate_curve *cores)
{
    double order = INFINITY;
    double lead = 0;
    for (int i = gpu->count - 1; i >= 0; i--) {
        const struct rate_point point = gpu->points[i];
        const double ahead = point.flops - rate_at(cores, point.order);
        if (ahead <= 0)
            return isinf(order) ? order : order - (order - point.order) * lead / (lead - ahead);
        order = point.order;
        lead = ahead;
    }
    return order;
}

static void record(struct probe *probe, const char *what, enum precision precision, int gpu,
                   enum unit unit, const double values[OUTLOOKS], int trials)
{
    char name[32];
    snprintf(name, sizeof name, "offload.%s.%c", what, "ds"[precision]);
    /* If even the worst trial must pay, the GPU may never. That end then stays at the median. */
    const double worst = isfinite(values[WORST]) ? values[WORST] : values[MEDIAN];
    if (isfinite(values[MEDIAN]))
        probe_record(probe, (struct subject){.test = name, .gpu = gpu}, unit,
                     (struct spread){values[BEST], values[MEDIAN], worst, trials});
    else
        probe_skip(probe, name, "GPU %d was slower than the cores at the largest order", gpu - 1);
}

void offload_record(struct probe *probe, const struct curves *cores, const struct curves *resident,
                    const struct curves *copying, enum precision precision, int gpu)
{
    double orders[OUTLOOKS];
    double paying[OUTLOOKS];
    double hiding[OUTLOOKS];
    for (int outlook = 0; outlook < OUTLOOKS; outlook++) {
        const struct rate_curve on_cores = curve_of(cores, PRODUCT, WORST - outlook);
        const struct rate_curve on_gpu = curve_of(resident, PRODUCT, outlook);
        const struct rate_curve with_copies = curve_of(copying, PRODUCT_WITH_COPIES, outlook);
        const struct rate_curve copies = curve_of(copying, COPIES_ALONE, outlook);
        const struct rate_curve reverse = curve_of(resident, PRODUCT, WORST - outlook);
        if (!on_cores.count || !on_gpu.count || !copies.count)
            return;
        /* A product does 2 n^3 flops on 3 n^2 elements. */
        const struct rate_point last = copies.points[copies.count - 1];
        const double link = last.flops * 1.5 * (precision == IN_DOUBLE ? 8 : 4) / last.order;
        const double saving = 1 / rate_peak(&on_cores) - 1 / rate_peak(&on_gpu);
        orders[outlook] = crossing(&with_copies, &on_cores);
        paying[outlook] = saving > 0 ? 1 / (link * saving) : INFINITY;
        hiding[outlook] = rate_peak(&reverse) / link;
    }
    const int trials = copying->points[0].trials;
    record(probe, "order", precision, gpu, ORDER, orders, trials);
    record(probe, "intensity", precision, gpu, FLOPS_A_BYTE, paying, trials);
    record(probe, "hiding", precision, gpu, FLOPS_A_BYTE, hiding, trials);
}
