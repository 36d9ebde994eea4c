/* A disk by itself: large reads and writes in order, with no work beside them. */
#ifndef BENCH_TRANSPORT_DISK_H
#define BENCH_TRANSPORT_DISK_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_DEPTH = 4 }; /* of the requests in flight each way */

struct disk;

/* A nameless file in `folder`, already written, in which a pass moves `bytes` each way. */
struct disk *disk_create(const char *folder, int64_t bytes, bool is_direct);
void disk_destroy(struct disk *disk);

struct disk_run {
    const struct disk *disk;
    int passes;
    int loads, stores; /* the requests of each kind that are in flight */
};

/* The run of a side, in milliseconds. */
double disk_time(const void *disk_run);

#endif
