/* Which profile tunes a flow on the real machine, and what a program may ask about it. */
#include "flow/state.h"
#include "machine/profile_cache.h"

#include <sluice/probe.h>
#include <string.h>

/* Rank 0 alone reads it, which spares a shared file system, and gives all the same figures. */
sluice_status flow_find_profile(sluice_flow *flow, const struct profile **out)
{
    const char *setting = flow->settings.profile;
    const bool is_off = strcmp(setting, "none") == 0;
    struct profile *profile = &flow->profile;
    char path[PATH_MAX] = "";
    sluice_status status = flow_agree_at_start_up(
        flow, flow->rank ? SLUICE_OK : profile_look_up(setting, &flow->facts, profile, path));
    if (!status)
        status = flow_broadcast(flow, 0, profile, sizeof *profile);
    const bool is_found = !status && profile->core.count > 0;
    int64_t first_unsuited =
        flow->rank && is_found && (is_off || !profile_suits_node(profile)) ? flow->rank : INT64_MAX;
    if (is_found)
        status = flow_combine(flow, NET_MIN, &first_unsuited, 1);

    if (first_unsuited != INT64_MAX)
        facts_add(&flow->facts, FACT_WARNING,
                  "the profile is ignored, as rank %d has other hardware or the setting "
                  "profile=none",
                  (int)first_unsuited);
    *out = is_found && first_unsuited == INT64_MAX ? profile : NULL;
    if (*out)
        facts_add(&flow->facts, "profile", "%s, %s", flow->rank ? "rank 0's" : path,
                  profile->fingerprint[0] ? "measured on this kind of node" : "hand-written");
    else
        facts_add(&flow->facts, "profile", "none, so the defaults apply%s",
                  is_off ? "" : "; 'sluice probe' makes one");
    return status;
}

void flow_settle_hybrid(sluice_flow *flow, const struct placement *placement)
{
    if (placement->crowded && flow->settings.hybrid == SETTING_AUTO)
        flow->settings.hybrid = 0;
}

sluice_rates sluice_profile_rates(const sluice_flow *flow, sluice_type type)
{
    struct profile found;
    const struct profile *profile = flow                         ? flow->scale.profile
                                    : profile_of_process(&found) ? &found
                                                                 : NULL;
    if (!profile)
        return (sluice_rates){0};
    return (sluice_rates){.core_flops = rate_peak(gemm_curve(&profile->core, type)),
                          .gpu_flops = rate_peak(gemm_curve(&profile->gpu, type)),
                          .to_gpu_bytes = profile->to_gpu.bytes_a_second,
                          .fusion_bytes = profile->gpu.count ? profile_fusion_bytes(profile) : 0};
}
