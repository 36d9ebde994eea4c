/* The machine of a profile: every rate that tuning and planning divide by must be usable. */
#include "fuzz/targets.h"

#include "machine/profile.h"

#include <math.h>

static bool is_usable(double number)
{
    return isfinite(number) && number > 0;
}

static void check_curve(const struct rate_curve *curve)
{
    promise(curve->count >= 1 && curve->count <= MOST_RATE_POINTS);
    promise(is_usable(rate_at(curve, 1)) && is_usable(rate_at(curve, 1000)));
    promise(is_usable(rate_peak(curve)) && is_usable(order_reaching(curve, 0.9)));
}

static void check_processor(const struct processor_profile *processor)
{
    promise(processor->count > 0 && processor->bytes > 0);
    promise(is_usable(processor->bytes_a_second) && is_usable(processor->task_seconds));
    for (int k = 0; k < TIMED_KERNELS; k++)
        check_curve(&processor->in_double[k]);
    check_curve(&processor->gemm_in_single);
}

bool fuzz_profile(char *bytes, size_t size)
{
    (void)size;
    struct profile profile;
    const sluice_status status = profile_parse(bytes, &profile);
    if (status) {
        promise(status == SLUICE_EINPUT && *sluice_error_message());
        return false;
    }
    check_processor(&profile.core);
    if (profile.gpu.count) {
        check_processor(&profile.gpu);
        promise(is_usable(profile.to_gpu.bytes_a_second));
    }
    promise(profile_fusion_bytes(&profile) > 0 && !strchr(profile.name, '\n'));
    promise(memchr(profile.assumed, '\0', sizeof profile.assumed));
    return true;
}
