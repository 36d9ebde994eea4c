/* A scratch file in memory, whose transfers take effect only when their time is over. */
#include "base/number.h"
#include "base/status.h"
#include "sim/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct sim_disk {
    struct disk disk;
    const struct sim_machine *machine;
    struct virtual_time *time;
    double *busy_until;
    char *content; /* NULL in a dry run */
    int64_t size, transfers, fails_at;
};

static struct sim_disk *disk_of(struct disk *disk)
{
    return CONTAINER_OF(disk, struct sim_disk, disk);
}

static sluice_status resize(struct disk *handle, int64_t bytes)
{
    struct sim_disk *disk = disk_of(handle);
    if (bytes > disk->machine->disk_bytes)
        return sluice_fail(SLUICE_EIO, "the simulated disk is full");
    const bool is_dry = disk->machine->dry;
    char *content = is_dry ? NULL : realloc(disk->content, (size_t)max64(bytes, 1));
    if (!content && !is_dry)
        return fail_memory("a simulated disk");
    disk->content = content;
    disk->size = bytes;
    return SLUICE_OK;
}

/* Latencies overlap, but reads and writes share the disk's time. */
static sluice_status await_transfer(struct sim_disk *disk, const struct sim_link *link,
                                    int64_t bytes, int64_t offset)
{
    const double now = virtual_now(disk->time);
    *disk->busy_until = fmax(*disk->busy_until, now) + (double)bytes / link->bytes_a_second;
    virtual_sleep(disk->time, *disk->busy_until - now + link->latency);

    if (offset % DISK_ALIGNMENT || offset + bytes > disk->size)
        return sluice_fail(SLUICE_EIO, "a transfer is misplaced on the simulated disk");
    return ++disk->transfers == disk->fails_at ? sluice_fail(SLUICE_EIO, "a simulated bad block")
                                               : SLUICE_OK;
}

static sluice_status read_disk(struct disk *disk, void *memory, int64_t bytes, int64_t offset)
{
    const sluice_status status =
        await_transfer(disk_of(disk), &disk_of(disk)->machine->from_disk, bytes, offset);
    if (!status && disk_of(disk)->content)
        memcpy(memory, disk_of(disk)->content + offset, (size_t)bytes);
    return status;
}

static sluice_status write_disk(struct disk *disk, const void *memory, int64_t bytes,
                                int64_t offset)
{
    const sluice_status status =
        await_transfer(disk_of(disk), &disk_of(disk)->machine->to_disk, bytes, offset);
    if (!status && disk_of(disk)->content)
        memcpy(disk_of(disk)->content + offset, memory, (size_t)bytes);
    return status;
}

static void close_disk(struct disk *disk)
{
    free(disk_of(disk)->content);
    free(disk_of(disk));
}

struct disk *sim_disk_open(const struct sim_machine *machine, struct virtual_time *time, int rank,
                           double *busy_until)
{
    static const struct disk_ops ops = {resize, read_disk, write_disk, close_disk};
    struct sim_disk *disk = malloc(sizeof *disk);
    if (!disk)
        return NULL;
    *disk = (struct sim_disk){.disk = {&ops, "a simulated disk"},
                              .machine = machine,
                              .time = time,
                              .busy_until = busy_until,
                              .fails_at = rank == machine->ranks - 1 ? machine->disk_fails_at : 0};
    return &disk->disk;
}
