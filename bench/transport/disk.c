#include "transport/disk.h"

#include "support/program.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REQUEST_BYTES = 4 << 20, BLOCK_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };
enum { BUFFER_BYTES = 2 * MAX_DEPTH * REQUEST_BYTES };

struct disk {
    int fd;
    int64_t bytes, requests; /* of a pass */
    char *buffers;
};

/* A thread, which keeps one request in flight. */
struct mover {
    const struct disk_run *run;
    bool stores;
    _Atomic int64_t *next; /* the request that this direction takes next */
    char *buffer;
    pthread_t thread;
};

/* Stores start half a file from loads, so that the two do not meet on the same blocks. */
static void *move(void *context)
{
    const struct mover *mover = context;
    const struct disk *disk = mover->run->disk;
    const int64_t count = mover->run->passes * disk->requests;
    const int64_t shift = mover->stores ? disk->requests / 2 : 0;
    for (int64_t i = 0; (i = atomic_fetch_add(mover->next, 1)) < count;) {
        const int64_t offset = (i + shift) % disk->requests * REQUEST_BYTES;
        const int64_t left = disk->bytes - offset;
        const size_t bytes = (size_t)(left < REQUEST_BYTES ? left : REQUEST_BYTES);
        const ssize_t moved = mover->stores ? pwrite(disk->fd, mover->buffer, bytes, offset)
                                            : pread(disk->fd, mover->buffer, bytes, offset);
        if (moved != (ssize_t)bytes)
            die("cannot %s the file for raw I/O: %s", mover->stores ? "write" : "read",
                moved < 0 ? strerror(errno) : "only a part was moved");
    }
    return NULL;
}

double disk_time(const void *disk_run)
{
    const struct disk_run *run = disk_run;
    _Atomic int64_t next[2] = {0, 0};
    struct mover movers[2 * MAX_DEPTH];
    const int count = run->loads + run->stores;
    const double start = now();
    for (int i = 0; i < count; i++) {
        movers[i] = (struct mover){.run = run,
                                   .stores = i >= run->loads,
                                   .next = &next[i >= run->loads],
                                   .buffer = run->disk->buffers + i * REQUEST_BYTES};
        if (pthread_create(&movers[i].thread, NULL, move, &movers[i]) != 0)
            die("cannot start a thread for raw I/O");
    }
    for (int i = 0; i < count; i++)
        pthread_join(movers[i].thread, NULL);
    return 1e3 * (now() - start);
}

/* The bytes vary, since some disks are quicker with zeros. */
static char *buffers_create(void)
{
    uint64_t *words = aligned_alloc(HUGE_PAGE_BYTES, BUFFER_BYTES);
    if (!words)
        die("no memory for the buffers of raw I/O");
    madvise(words, BUFFER_BYTES, MADV_HUGEPAGE);
    for (uint64_t i = 0; i < BUFFER_BYTES / sizeof *words; i++)
        words[i] = (i + 1) * 0x9E3779B97F4A7C15ULL;
    return (char *)words;
}

struct disk *disk_create(const char *folder, int64_t bytes, bool is_direct)
{
    char *path = NULL;
    if (asprintf(&path, "%s/sluice-bench-XXXXXX", folder) < 0)
        die("no memory for the name of a file");
    struct disk *disk = allocate(1, sizeof *disk);
    disk->bytes = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    disk->requests = (disk->bytes + REQUEST_BYTES - 1) / REQUEST_BYTES;
    disk->buffers = buffers_create();
    disk->fd = mkostemp(path, is_direct ? O_DIRECT : 0);
    if (disk->fd < 0 || unlink(path) != 0)
        die("cannot make a file in %s: %s", folder, strerror(errno));
    free(path);

    const int error = posix_fallocate(disk->fd, 0, disk->bytes);
    if (error)
        die("cannot set space aside in %s: %s", folder, strerror(error));
    disk_time(&(struct disk_run){disk, 1, .stores = MAX_DEPTH});
    return disk;
}

void disk_destroy(struct disk *disk)
{
    close(disk->fd);
    free(disk->buffers);
    free(disk);
}
