/* For a program that must decide, with all ranks and in time, at points between its waits. */
#ifndef SLUICE_FLOW_PACE_H
#define SLUICE_FLOW_PACE_H

#include <sluice/flow.h>
#include <stdbool.h>

/*
 * Block until this rank's work before `*place` has finished, and move `*place` to the present. The
 * work in between stays in flight. A place starts as 0.
 */
void flow_catch_up(sluice_flow *flow, uint64_t *place);

/* Whether this rank knows of a failure, or of a stop. */
bool flow_is_failing(sluice_flow *flow);

/* Replace each value by the least, or the sum, over all ranks. They fail as flow_broadcast(). */
sluice_status flow_least(sluice_flow *flow, int64_t values[], int count);
sluice_status flow_sum(sluice_flow *flow, int64_t values[], int count);

/* On the flow's clock. A nap may end early. */
double flow_seconds(const sluice_flow *flow);
void flow_nap(const sluice_flow *flow, double seconds);

#endif
