#include "device/gpus.h"

#include "base/number.h"
#include "base/settings.h"
#include "device/backend.h"
#include "device/seat.h"
#include "device/share.h"

#include <stddef.h>

void gpus_survey(struct facts *facts, struct gpu_survey *out)
{
    *out = (struct gpu_survey){0};
    if (backend_survey(facts, out)) {
        out->count = 0;
        facts_add(facts, "gpu", "none: %s", sluice_error_message());
    }
}

static bool may_open(const struct gpu_request *request, int index, struct facts *facts,
                     struct seat **seat)
{
    if (!request->seats)
        return true;
    if (seat_take(request->surveys[request->node_rank].uuids[index], request->seats, seat)) {
        facts_add(facts, FACT_WARNING, "the setting gpu-ranks has no effect: %s",
                  sluice_error_message());
        return true;
    }
    if (!*seat)
        facts_add(facts, "gpu",
                  "GPU %d is left to other processes, because the setting gpu-ranks is %d", index,
                  request->seats);
    return *seat;
}

static struct gpu_share choose(const struct gpu_request *request, struct facts *facts,
                               struct seat *seats[MAX_GPUS])
{
    struct gpu_share share;
    if (gpu_share_of(request->surveys, request->node_ranks, request->node_rank, &share))
        facts_add(facts, FACT_WARNING, "no GPU is used: %s", sluice_error_message());
    if (request->limit > share.count)
        facts_add(facts, FACT_WARNING, "the setting gpus asks for %d, but %s has %d",
                  request->limit, request->node_ranks > 1 ? "this rank" : "this process",
                  share.count);

    const int offered = share.count;
    share.count = 0;
    for (int i = 0; i < offered && share.count != request->limit; i++)
        if (may_open(request, share.indices[i], facts, &seats[share.count]))
            share.indices[share.count++] = share.indices[i];
    if (share.count && seats[0])
        share.sharers = (int)min64(share.sharers, request->seats);
    return share;
}

static void meet(const struct gpu_request *request)
{
    if (request->meet && request->node_ranks > 1)
        request->meet(request->context);
}

static void leave_out(int index, struct device **device, struct facts *facts)
{
    facts_add(facts, "gpu", "GPU %d is left out: %s", index, sluice_error_message());
    facts_add(facts, FACT_WARNING, "GPU %d is left out: %s", index, sluice_error_message());
    if (*device)
        (*device)->ops->close(*device);
    *device = NULL;
}

/*
 * Ranks look at the free memory after all have made their contexts, and before any takes its share.
 * So those that share a GPU divide the same number, whichever comes first.
 */
int gpus_open(const struct gpu_request *request, struct facts *facts, struct device *out[MAX_GPUS])
{
    struct seat *seats[MAX_GPUS] = {0};
    const struct gpu_share share = choose(request, facts, seats);
    struct device *devices[MAX_GPUS] = {0};
    int64_t free_bytes[MAX_GPUS] = {0};
    for (int i = 0; i < share.count; i++) {
        if (backend_open(share.indices[i], facts, &devices[i]))
            leave_out(share.indices[i], &devices[i], facts);
        if (devices[i])
            devices[i]->seat = seats[i];
        else
            seat_leave(seats[i]);
    }
    meet(request);
    for (int i = 0; i < share.count; i++)
        if (devices[i] && backend_free_bytes(devices[i], &free_bytes[i]))
            leave_out(share.indices[i], &devices[i], facts);
    meet(request);

    int opened = 0;
    for (int i = 0; i < share.count; i++) {
        const struct gpu_claim claim = {
            share.sharers, free_bytes[i],
            request->budget == SETTING_AUTO ? SETTING_AUTO : request->budget / share.count};
        if (devices[i] && backend_claim(devices[i], &claim, facts))
            leave_out(share.indices[i], &devices[i], facts);
        if (devices[i])
            out[opened++] = devices[i];
    }
    for (int i = 0; i < opened; i++)
        for (int peer = 0; peer < opened; peer++)
            backend_connect(out[i], out[peer]);
    return opened;
}
