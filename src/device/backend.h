/* What gpus.c asks of the back end that the library was built with. */
#ifndef SLUICE_DEVICE_BACKEND_H
#define SLUICE_DEVICE_BACKEND_H

#include "device/gpus.h"

/* Finds at least one GPU, or fails with the reason why none is usable. */
sluice_status backend_survey(struct facts *facts, struct gpu_survey *out);

/* Ready the GPU with this index in the rank's survey, all but its memory. */
sluice_status backend_open(int index, struct facts *facts, struct device **out);

sluice_status backend_free_bytes(struct device *device, int64_t *out);

struct gpu_claim {
    int sharers;        /* the ranks that use this GPU */
    int64_t free_bytes; /* before any of them took its memory */
    int64_t budget;     /* bytes, or SETTING_AUTO */
};

/* Take the claim's memory, or as much of it as there is. After a failure, close the device. */
sluice_status backend_claim(struct device *device, const struct gpu_claim *claim,
                            struct facts *facts);

/* Let `device` copy directly from `peer`, if the machine allows it. */
void backend_connect(struct device *device, struct device *peer);

struct gpu_identity {
    int index; /* as this process's driver counts */
    unsigned char uuid[16];
    char name[128];
    char bus_id[32]; /* such as "0000:3B:00.0"; empty if the driver does not say */
    int64_t bytes;
};

sluice_status backend_identify(struct device *device, struct gpu_identity *out);

#endif
