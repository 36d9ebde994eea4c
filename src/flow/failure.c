/* Failures: recorded where they happen, and agreed on at the next wait. */
#include "flow/state.h"

/* A broken network comes before any task. */
enum { BROKEN = -1 };

void flow_skip_from(sluice_flow *flow, int64_t number)
{
    int64_t known = atomic_load(&flow->skip_from);
    while (number < known && !atomic_compare_exchange_weak(&flow->skip_from, &known, number))
        continue;
}

void flow_record(sluice_flow *flow, int64_t number, sluice_status status)
{
    if (status)
        flow_record_text(flow, number, status, sluice_error_message());
}

void flow_record_text(sluice_flow *flow, int64_t number, sluice_status status, const char *message)
{
    spin_lock(&flow->failure_lock);
    failure_keep_first(&flow->failure, number, status, message);
    spin_unlock(&flow->failure_lock);
    flow_skip_from(flow, number);
}

sluice_status sluice_flow_fail(sluice_flow *flow, sluice_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    status_vfail(status, format, args);
    va_end(args);
    flow_record(flow, flow->number, status);
    return status;
}

void flow_break(sluice_flow *flow)
{
    flow_record(flow, BROKEN,
                sluice_fail(SLUICE_ENETWORK, "rank %d cannot go on with the others: %s", flow->rank,
                            sluice_error_message()));
    atomic_store(&flow->network.is_broken, true);
}

sluice_status flow_lose_step(sluice_flow *flow, sluice_status status)
{
    if (flow->ranks == 1) {
        flow_record(flow, flow->number, status);
        return status;
    }
    flow_break(flow);
    return SLUICE_ENETWORK;
}

sluice_status flow_settle(sluice_flow *flow)
{
    struct failure first = flow->failure;
    sluice_status status = flow_combine(flow, NET_MIN, &first.number, 1);
    if (status || first.number == NO_FAILURE)
        return status;

    int64_t root = flow->failure.number == first.number ? flow->rank : flow->ranks;
    status = flow_combine(flow, NET_MIN, &root, 1);
    if (!status)
        status = flow_broadcast(flow, (int)root, &first, sizeof first);
    if (status)
        return status;

    flow->settled_number = first.number;
    flow->failure.number = NO_FAILURE;
    atomic_store(&flow->skip_from, NO_FAILURE);
    return sluice_fail(first.status, "%s", first.message);
}
