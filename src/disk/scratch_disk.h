/* A nameless file in the scratch folder, with direct I/O where the file system allows it. */
#ifndef SLUICE_DISK_SCRATCH_DISK_H
#define SLUICE_DISK_SCRATCH_DISK_H

#include "base/facts.h"
#include "disk/disk.h"

#include <stdbool.h>

struct scratch_request {
    const char *folder; /* it must outlive the disk */
    int node_ranks;     /* who may all need as much of the folder */
    /* The host budget is all free memory, so a folder in RAM is refused, and not just warned of. */
    bool has_no_spare_memory;
};

/* The file is made at the first resize, which may add to `facts`. */
sluice_status scratch_disk_open(const struct scratch_request *request, struct facts *facts,
                                struct disk **out);

/* Whether its transfers bypass the system's cache. Ask after the first resize. */
bool scratch_disk_is_direct(struct disk *disk);

#endif
