/*
 * The accelerator interface. A device has an arena of memory and a few lanes, each an in-order
 * queue. Work is queued on a lane, followed by a mark, and is done when the mark has passed.
 * No call blocks on the device. One thread at a time uses the lanes, between enter and leave.
 */
#ifndef SLUICE_DEVICE_DEVICE_H
#define SLUICE_DEVICE_DEVICE_H

#include <sluice/layout.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_GPUS = 16,

    LANE_UPLOAD = 0, /* also carries copies from other GPUs */
    LANE_DOWNLOAD = 1,
    LANE_URGENT = 2, /* computes, ahead of the lanes after it */
    LANE_COUNT = 5,
    LANE_DEPTH = 4 /* the slots of a lane, each with a mark */
};

struct device;

/* `height` runs of `width` bytes. A NULL device is pinned host memory. */
struct device_copy {
    void *to;
    const void *from;
    struct device *to_device, *from_device;
    int64_t to_pitch, from_pitch, width, height;
};

/* What sluice_pack() or sluice_unpack() does, in this device's memory or in pinned host memory. */
struct device_pack {
    sluice_items items;
    int64_t first, bytes;
    void *packed;
    bool unpacks;
};

/* A program's own kernels, as sluice_module_load() takes them. */
struct device_image {
    const void *cubins;
    const char *ptx;
    const char *const *names;
    int count;
};

/* The same, loaded on one device. */
struct device_module;

struct device_launch {
    const struct device_module *module;
    int kernel, blocks, threads;
    const void *argument;
};

enum memory_kind {
    MEMORY_PAGEABLE, /* or pinned only in part, or otherwise unfit for direct copies */
    MEMORY_PINNED,
    MEMORY_THIS_DEVICE,
    MEMORY_OTHER_DEVICE
};

struct device_ops {
    /* Make the device current on this thread; leave restores what was current before. */
    sluice_status (*enter)(struct device *device);
    void (*leave)(struct device *device);

    /* One side is this device; the other may be any device for which `reaches` holds. */
    sluice_status (*copy)(struct device *device, int lane, const struct device_copy *copy);
    /* In no order, 64 to a launch. Their layouts must stay until the lane's next mark passes. */
    sluice_status (*pack)(struct device *device, int lane, const struct device_pack packs[],
                          int count);
    sluice_status (*launch)(struct device *device, int lane, const struct device_launch *launch);
    void *(*stream)(struct device *device, int lane);
    sluice_status (*mark)(struct device *device, int lane, int slot);
    /* A failure is final: the device is lost. */
    sluice_status (*passed)(struct device *device, int lane, int slot, bool *passed);

    /* The calls below need no enter, and may come while another thread uses the lanes. */

    /* Whether this device can copy directly from `peer`. */
    bool (*reaches)(struct device *device, struct device *peer);
    /* Order all later work of this device after what `stream`, of `owner`, has queued by now. */
    sluice_status (*follow)(struct device *device, struct device *owner, void *stream);
    enum memory_kind (*classify)(struct device *device, const void *address, int64_t bytes);
    /* Host memory that every device can copy; only at the start and the end of a flow. */
    sluice_status (*pinned_alloc)(struct device *device, int64_t bytes, void **out);
    void (*pinned_free)(struct device *device, void *memory);
    /* Make whole pages such memory, until `unpin` gets the same start. It may stall all devices. */
    sluice_status (*pin)(struct device *device, void *pages, int64_t bytes);
    void (*unpin)(struct device *device, void *pages);
    /* It may wait for the device. The module lasts until it is unloaded, before the close. */
    sluice_status (*load)(struct device *device, const struct device_image *image,
                          struct device_module **out);
    void (*unload)(struct device *device, struct device_module *module);
    /* With idle lanes: free the arena and the workspace. No library's kernel may run until... */
    void (*rest)(struct device *device);
    /* ...this has taken both again, in new sizes. After a failure the device still rests. */
    sluice_status (*wake)(struct device *device);
    void (*close)(struct device *device);
};

struct device {
    const struct device_ops *ops;
    char *arena; /* aligned to 256 bytes; the host cannot touch it */
    int64_t arena_bytes;
    bool is_host_memory;     /* as a simulated one is, so the kernels of the cores serve it */
    int64_t workspace_bytes; /* what the device keeps of its budget for itself */
    struct seat *seat;       /* or NULL; closing leaves it */
    atomic_bool is_cramped;  /* others have taken its headroom, and only a rest can make more */
};

/* Where a CUDA body runs. */
struct device_slot {
    struct device *device;
    int lane, slot;
    /* A body may set it, to have the outcome of its work checked once the slot's mark passes. */
    sluice_status (*check)(const struct device_slot *slot);
    int64_t check_value; /* for the body to pass to `check` */
};

#endif
