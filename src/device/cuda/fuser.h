/* Packs and unpacks that share launches: the part that a packer and a flow's GPU have in common. */
#ifndef SLUICE_DEVICE_CUDA_FUSER_H
#define SLUICE_DEVICE_CUDA_FUSER_H

#include "device/cuda/launches.h"
#include "device/cuda/reach.h"
#include "device/device.h"

struct fuser {
    struct binding on;
    CUmodule module;
    CUfunction kernel;
    struct layout_cache cache;
    struct launches launches;
    struct reach reach;

    /* The pending requests. Until the launch, their nodes count from their layout's encoding. */
    struct pack_args batch;
    sluice_layout *layouts[BATCH_MOST]; /* retained; NULL for items without gaps */
    int64_t pending_bytes;
    bool lacked_memory; /* the latest launch failed for that reason alone */
};

/* With the GPU current. After a failure, close and free `*out`. */
sluice_status fuser_open(struct binding on, int64_t page_bytes, struct fuser **out);
/* With the GPU current: wait for the launches, and give CUDA's resources back. NULL is allowed. */
void fuser_close(struct fuser *fuser);
/* This part needs no living context. NULL is allowed. */
void fuser_free(struct fuser *fuser);

/* The batch must have room, and the request some bytes and arguments that have been checked. */
sluice_status fuser_add(struct fuser *fuser, const struct device_pack *pack);
/* Withdraw the requests after the first `count`. */
void fuser_truncate(struct fuser *fuser, int count);

/* With the GPU current. After a failure the requests are still pending. */
sluice_status fuser_launch(struct fuser *fuser, CUstream stream);

#endif
