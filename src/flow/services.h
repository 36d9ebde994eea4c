/* What a flow offers the layers above it, beyond the public API. */
#ifndef SLUICE_FLOW_SERVICES_H
#define SLUICE_FLOW_SERVICES_H

#include "base/settings.h"
#include "device/device.h"

#include <sluice/task.h>

const struct settings *flow_settings(const sluice_flow *flow);

/* Copy `bytes` from rank `root` to all. Collective; it fails only with SLUICE_ENETWORK. */
sluice_status flow_broadcast(sluice_flow *flow, int root, void *buffer, int64_t bytes);

/* Wait, and turn one rank's failure, with this thread's message, into every rank's. Collective. */
sluice_status flow_agree(sluice_flow *flow, sluice_status local);

/* Where a CUDA body runs; NULL in a CPU body. */
struct device_slot *task_slot(sluice_task *task);

#endif
