/* Large tiles run kernels faster, and many tiles keep more cores and GPUs busy. */
#include "matrix/matrix.h"

#include <math.h>

static const struct rule {
    double tiles_a_side; /* for one worker; it grows with the root of their number */
    int64_t least, most, multiple;
    /* So many hold a block of 6 x 6 or 4 x 4, the tiles that update it, and those on their way. */
    int64_t tiles_in_a_memory;
    double least_share; /* of GEMM's best rate, which a profile's least tile reaches */
} for_cores = {8, 144, 768, 24, 56, 0.8}, for_gpus = {10, 512, 4096, 128, 29, 0.6};

/* A profile moves the bounds, but not so far that one bad figure could do much harm. */
static struct rule rule_for(const struct flow_scale *scale, sluice_type type)
{
    static const double MOST_SHARE = 0.95;
    struct rule rule = scale->gpus ? for_gpus : for_cores;
    if (!scale->gpus && type == SLUICE_F32) /* twice as many fill the vector registers */
        rule.multiple *= 2;
    if (!scale->gpus && scale->ranks > 1) /* which take no work from each other */
        rule.tiles_a_side *= 1.5;
    const struct profile *profile = scale->profile;
    const struct rate_curve *gemm =
        profile ? gemm_curve(scale->gpus ? &profile->gpu : &profile->core, type) : NULL;
    if (gemm && gemm->count) {
        rule.least = clamp64((int64_t)order_reaching(gemm, rule.least_share), rule.least / 2,
                             4 * rule.least);
        rule.most = clamp64((int64_t)order_reaching(gemm, MOST_SHARE), rule.most, 2 * rule.most);
    }
    return rule;
}

int64_t tile_size_enough(const struct flow_scale *scale, sluice_type type)
{
    static const double NEARLY_ALL = 0.98;
    if (!scale->gpus || !scale->profile || !scale->profile->gpu.count)
        return INT64_MAX;
    const double order = order_reaching(gemm_curve(&scale->profile->gpu, type), NEARLY_ALL);
    return round_up(max64((int64_t)order, 2 * for_gpus.least), for_gpus.multiple);
}

/* Of `count` even tiles, so that the last is no sliver; or less, so that enough of them fit. */
static int64_t even_size(const struct flow_scale *scale, const struct rule *rule, sluice_type type,
                         int64_t length, int64_t count)
{
    const int64_t size = round_up(max64(divide_up(length, count), 1), rule->multiple);
    const int64_t room = min64(scale->host_bytes, scale->work_bytes) / rule->tiles_in_a_memory;
    const int64_t fitting = (int64_t)sqrt((double)room / (double)sluice_type_size(type));
    if (size <= fitting)
        return size;
    return fitting < rule->multiple ? max64(fitting, 1) : round_down(fitting, rule->multiple);
}

int64_t tile_size_for(const struct flow_scale *scale, sluice_type type, int64_t length)
{
    if (scale->tile != SETTING_AUTO)
        return scale->tile;

    const struct rule rule = rule_for(scale, type);
    const double workers = (double)(scale->gpus ? scale->gpus : scale->threads);
    const int64_t wanted = (int64_t)((double)length / (rule.tiles_a_side * sqrt(workers)));
    const int64_t count = max64(divide_up(length, clamp64(wanted, rule.least, rule.most)), 1);
    return even_size(scale, &rule, type, length, count);
}

/* A product has no critical path, so two tiles a thread are enough, if ranks get equally many. */
int64_t tile_size_for_product(const struct flow_scale *scale, sluice_type type, int64_t side)
{
    enum { FAST_ENOUGH = 504 };
    if (scale->tile != SETTING_AUTO || scale->gpus)
        return 0;
    const struct rule rule = rule_for(scale, type);
    const int64_t least = (int64_t)ceil(sqrt(2.0 * (double)scale->threads));
    const int64_t count = round_up(max64(divide_up(side, FAST_ENOUGH), least), scale->ranks);
    const int64_t size = even_size(scale, &rule, type, side, count);
    return divide_up(side, size) == count ? size : 0;
}
