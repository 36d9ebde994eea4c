/*
 * Derived copies: what a kernel makes of an input, such as its packed form, kept for the other
 * queued tasks that read the same version. It goes when the last of them has run.
 */
#ifndef SLUICE_FLOW_DERIVED_H
#define SLUICE_FLOW_DERIVED_H

#include "flow/op.h"
#include "flow/services.h"

/* Count `op`, which is being built, among the readers of its input `index`. */
void derived_expect(sluice_flow *flow, struct op *op, int index);
/* The task has run, or was skipped. */
void derived_leave(sluice_flow *flow, const struct task *task);
/* task_derived(), for the input behind `use`. */
const void *derived_get(sluice_flow *flow, const struct use *use,
                        const struct derivation *derivation);
void derived_free(sluice_flow *flow);

#endif
