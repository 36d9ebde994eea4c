/* The interface to the one file that a rank spills to. It starts empty, and costs nothing so. */
#ifndef SLUICE_DISK_DISK_H
#define SLUICE_DISK_DISK_H

#include <sluice/status.h>
#include <stdint.h>

enum { DISK_ALIGNMENT = 4096 };

struct disk;

struct disk_ops {
    /*
     * Set space aside, or give it back, so that the file has `bytes`, a multiple of DISK_ALIGNMENT.
     * It may grow while transfers run. After a failure it keeps its size and its content.
     */
    sluice_status (*resize)(struct disk *disk, int64_t bytes);

    /*
     * These block, and many threads may call at once. `offset` is a multiple of DISK_ALIGNMENT, and
     * the file up to the next multiple after the bytes is theirs too. They are fastest if `memory`
     * and `bytes` are such multiples.
     */
    sluice_status (*read)(struct disk *disk, void *memory, int64_t bytes, int64_t offset);
    sluice_status (*write)(struct disk *disk, const void *memory, int64_t bytes, int64_t offset);

    void (*close)(struct disk *disk);
};

struct disk {
    const struct disk_ops *ops;
    const char *folder; /* for messages */
};

#endif
