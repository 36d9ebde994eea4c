#include "device/gpus.h"

#include "base/settings.h"
#include "device/backend.h"
#include "device/share.h"

void gpus_survey(struct facts *facts, struct gpu_survey *out)
{
    *out = (struct gpu_survey){0};
    if (backend_survey(facts, out)) {
        out->count = 0;
        facts_add(facts, "gpu", "none: %s", sluice_error_message());
    }
}

static struct gpu_share choose(const struct gpu_request *request, struct facts *facts)
{
    struct gpu_share share;
    if (gpu_share_of(request->surveys, request->node_ranks, request->node_rank, &share))
        facts_add(facts, FACT_WARNING, "no GPU is used: %s", sluice_error_message());
    if (request->limit > share.count)
        facts_add(facts, FACT_WARNING, "the setting gpus asks for %d, but %s has %d",
                  request->limit, request->node_ranks > 1 ? "this rank" : "this process",
                  share.count);
    else if (request->limit != SETTING_AUTO)
        share.count = request->limit;
    return share;
}

int gpus_open(const struct gpu_request *request, struct facts *facts, struct device *out[MAX_GPUS])
{
    const struct gpu_share share = choose(request, facts);
    int opened = 0;
    for (int i = 0; i < share.count; i++) {
        const struct gpu_claim claim = {.index = share.indices[i],
                                        .sharers = share.sharers,
                                        .budget = request->budget == SETTING_AUTO
                                                      ? SETTING_AUTO
                                                      : request->budget / share.count};
        if (backend_open(&claim, facts, &out[opened]) == SLUICE_OK) {
            opened++;
            continue;
        }
        facts_add(facts, "gpu", "GPU %d is left out: %s", claim.index, sluice_error_message());
        facts_add(facts, FACT_WARNING, "GPU %d is left out: %s", claim.index,
                  sluice_error_message());
    }
    for (int i = 0; i < opened; i++)
        for (int peer = 0; peer < opened; peer++)
            backend_connect(out[i], out[peer]);
    return opened;
}
