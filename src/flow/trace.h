/* The timeline of tasks and transfers, in the JSON format that Perfetto and Chrome open. */
#ifndef SLUICE_FLOW_TRACE_H
#define SLUICE_FLOW_TRACE_H

#include "flow/op.h"
#include "flow/trace_file.h"

#include <stdio.h>

/* Workers have the tracks from 0. */
enum { TRACK_NETWORK = 10000, TRACK_FIRST_GPU, TRACK_FIRST_DISK = 20000 };

struct trace {
    FILE *events; /* the trace itself on rank 0, and a scratch file elsewhere; NULL for none */
    double origin;
    struct trace_file file; /* on rank 0 */
};

sluice_status trace_open(sluice_flow *flow);
void trace_name_disk(sluice_flow *flow, int thread);
/* Write an operation's event as it leaves the window, so that a trace needs no memory. */
void trace_record(sluice_flow *flow, const struct op *op);
/* Collect every rank's events in the file, and close it. Collective. */
sluice_status trace_finish(sluice_flow *flow);

#endif
