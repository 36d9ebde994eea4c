#include "flow/fusion.h"

#include <stdlib.h>

/* Seconds, or about ten launches. Packs that come further apart than this gain little by fusion. */
static const double QUIET_TIME = 50e-6;

enum { PACKS_A_LAUNCH = 4096 };

bool fusion_init(struct fusion *fusion, int64_t enough_bytes)
{
    *fusion = (struct fusion){.enough_bytes = enough_bytes,
                              .packs = malloc(PACKS_A_LAUNCH * sizeof *fusion->packs)};
    return fusion->packs;
}

void fusion_destroy(struct fusion *fusion)
{
    free(fusion->packs);
}

void fusion_add(struct fusion *fusion, struct op *op, double now)
{
    op->next = fusion->ops;
    fusion->ops = op;
    fusion->count++;
    fusion->bytes += tile_bytes(&op->queued->move.region);
    fusion->last_arrival = now;
    fusion->is_quiet = false;
}

bool fusion_note_time(struct fusion *fusion, double now)
{
    if (fusion->is_quiet || now < fusion->last_arrival + QUIET_TIME)
        return false;
    fusion->is_quiet = true;
    return true;
}

bool fusion_is_due(const struct fusion *fusion, bool more_may_come)
{
    return !more_may_come || fusion->is_quiet || fusion->bytes >= fusion->enough_bytes ||
           fusion->count >= PACKS_A_LAUNCH;
}

struct op *fusion_take(struct fusion *fusion)
{
    struct op *ops = fusion->ops;
    *fusion = (struct fusion){.enough_bytes = fusion->enough_bytes, .packs = fusion->packs};
    return ops;
}

sluice_status fusion_issue(struct fusion *fusion, const struct op *ops, struct device *device,
                           int lane)
{
    sluice_status status = SLUICE_OK;
    int count = 0;
    for (const struct op *op = ops; op; op = op->next) {
        const struct move *move = &op->queued->move;
        for (int64_t index = 0; !status && index < move_count_packs(move); index++) {
            fusion->packs[count] = move_pack(move, index);
            count += fusion->packs[count].bytes > 0;
            if (count == PACKS_A_LAUNCH) {
                status = device->ops->pack(device, lane, fusion->packs, count);
                count = 0;
            }
        }
    }
    return count ? device->ops->pack(device, lane, fusion->packs, count) : status;
}
