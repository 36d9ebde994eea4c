/* What gpus.c asks of the back end that the library was built with. */
#ifndef SLUICE_DEVICE_BACKEND_H
#define SLUICE_DEVICE_BACKEND_H

#include "device/gpus.h"

/* Finds at least one GPU, or fails with the reason why none is usable. */
sluice_status backend_survey(struct facts *facts, struct gpu_survey *out);

struct gpu_claim {
    int index;      /* in this rank's survey */
    int sharers;    /* the ranks that use this GPU */
    int64_t budget; /* bytes, or SETTING_AUTO */
};

sluice_status backend_open(const struct gpu_claim *claim, struct facts *facts, struct device **out);

/* Let `device` copy directly from `peer`, if the machine allows it. */
void backend_connect(struct device *device, struct device *peer);

#endif
