/* For the files that rank 0 alone reads and writes. */
#ifndef TRANSPORT_FIRST_RANK_H
#define TRANSPORT_FIRST_RANK_H

#include <sluice/flow.h>

/* A sluice_distribution. */
static inline int on_first_rank(void *context, int64_t i, int64_t j)
{
    (void)context, (void)i, (void)j;
    return 0;
}

/* Wait, and give every rank the flow's first failure, or else any rank's `status`. */
static inline sluice_status agree_on(sluice_flow *flow, sluice_status status)
{
    if (status == SLUICE_ENETWORK)
        return status;
    if (status)
        sluice_flow_fail(flow, status, "%s", sluice_error_message());
    const sluice_status agreed = sluice_wait(flow);
    return agreed ? agreed : status;
}

#endif
