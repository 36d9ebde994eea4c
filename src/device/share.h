/* Sharing a node's GPUs among its ranks. Every rank works out the same answer by itself. */
#ifndef SLUICE_DEVICE_SHARE_H
#define SLUICE_DEVICE_SHARE_H

#include "device/gpus.h"

struct gpu_share {
    int count;
    int indices[MAX_GPUS]; /* into the rank's own survey */
    int sharers;           /* the ranks that use each of these GPUs, this one included */
};

/*
 * A rank that sees a GPU gets at least one, and every GPU is used. Ranks share a GPU only when
 * what they see leaves no other way, and then as evenly as it allows.
 */
sluice_status gpu_share_of(const struct gpu_survey surveys[], int ranks, int rank,
                           struct gpu_share *out);

#endif
