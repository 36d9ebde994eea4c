#include "flow/pace.h"

#include "flow/state.h"

void flow_catch_up(sluice_flow *flow, uint64_t *place)
{
    lookahead_flush(flow); /* other ranks may need what is in there, before they can catch up */
    /* The last first, so that the others are likely done: fewer wakes. */
    for (ticket end = *place; end > flow->window.oldest; end--)
        flow_await(flow, end - 1);
    *place = flow->window.next;
}

bool flow_is_failing(sluice_flow *flow)
{
    return flow_has_failed_by(flow, flow->number);
}

sluice_status flow_least(sluice_flow *flow, int64_t values[], int count)
{
    return flow_combine(flow, NET_MIN, values, count);
}

sluice_status flow_sum(sluice_flow *flow, int64_t values[], int count)
{
    return flow_combine(flow, NET_SUM, values, count);
}

double flow_seconds(const sluice_flow *flow)
{
    return flow->clock->now(flow->clock);
}

void flow_nap(const sluice_flow *flow, double seconds)
{
    struct parker parker = {0};
    flow->clock->park(flow->clock, &parker, seconds);
}
