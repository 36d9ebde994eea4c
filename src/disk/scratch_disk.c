#include "disk/scratch_disk.h"

#include "base/number.h"
#include "base/scratch.h"
#include "base/settings.h"
#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOUNCE_BYTES MIB
#define REMEDY "point the setting scratch (--scratch, SLUICE_SCRATCH) to another folder"

enum direction { READ, WRITE };

struct scratch_disk {
    struct disk disk;
    struct scratch_request request;
    struct facts *facts;
    int fd; /* -1 until the file first grows */
    _Atomic int64_t bytes;
    atomic_bool is_direct;
};

static struct scratch_disk *scratch_of(struct disk *disk)
{
    return (struct scratch_disk *)disk;
}

static bool set_direct(int fd, bool direct)
{
    return fcntl(fd, F_SETFL, direct ? O_DIRECT : 0) == 0;
}

/* To pass this limit raises SIGXFSZ, which ends the program. */
static bool passes_size_limit(int64_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)bytes > limit.rlim_cur;
}

/* Adds sizes and the remedy to the current message, which names the cause. */
static sluice_status explain(const struct scratch_disk *scratch, int64_t needed)
{
    const int64_t spare = scratch_free_bytes(scratch->disk.folder);
    return sluice_fail(SLUICE_EIO, "%s; spilling needs %s, and %s is free there; " REMEDY,
                       sluice_error_message(), size_text(needed).text,
                       spare < 0 ? "an unknown amount" : size_text(spare).text);
}

/* Check that each of `ranks` ranks can have `bytes` more, for a file of `total`. */
static sluice_status check_space(const struct scratch_disk *scratch, int64_t total, int64_t bytes,
                                 int ranks)
{
    const int64_t spare = scratch_free_bytes(scratch->disk.folder);
    if (spare < 0 || bytes <= spare / ranks)
        return SLUICE_OK;
    sluice_fail(SLUICE_EIO, "the scratch folder %s has too little space", scratch->disk.folder);
    if (ranks > 1)
        sluice_fail(SLUICE_EIO, "%s for the %d ranks of this node", sluice_error_message(), ranks);
    if (bytes < total)
        sluice_fail(SLUICE_EIO, "%s beyond the %s that this rank holds", sluice_error_message(),
                    size_text(total - bytes).text);
    return explain(scratch, min64(bytes, INT64_MAX / ranks) * ranks);
}

static sluice_status fail_resize(const struct scratch_disk *scratch, int64_t bytes)
{
    fail_errno(SLUICE_EIO, "cannot set space aside in the scratch folder %s", scratch->disk.folder);
    return explain(scratch, bytes);
}

static sluice_status create_file(struct scratch_disk *scratch, int64_t bytes)
{
    const char *folder = scratch->disk.folder;
    const bool in_ram = scratch_is_in_ram(folder);
    if (in_ram && scratch->request.has_no_spare_memory)
        return sluice_fail(SLUICE_EIO,
                           "the scratch folder %s is itself in RAM, so it cannot take the %s that "
                           "do not fit in memory; " REMEDY ", on a disk",
                           folder, size_text(bytes).text);
    if (scratch_open(folder, &scratch->fd))
        return explain(scratch, bytes);

    scratch->is_direct = !in_ram && set_direct(scratch->fd, true);
    facts_add(scratch->facts, "scratch", "%s I/O to a nameless file in %s",
              scratch->is_direct ? "direct" : "buffered", folder);
    if (in_ram)
        facts_add(scratch->facts, FACT_WARNING,
                  "the scratch folder %s is itself in RAM, so spilling saves no memory; " REMEDY
                  ", on a disk",
                  folder);
    return SLUICE_OK;
}

static bool truncate_to(int fd, int64_t bytes)
{
    return TEMP_FAILURE_RETRY(ftruncate(fd, bytes)) == 0;
}

/* Where space cannot be set aside, all that is still unwritten must fit, for every rank. */
static sluice_status grow_sparse(const struct scratch_disk *scratch, int64_t bytes)
{
    struct stat file;
    if (fstat(scratch->fd, &file) != 0)
        return fail_resize(scratch, bytes);
    const int64_t stored = min64(file.st_blocks * S_BLKSIZE, scratch->bytes);
    const sluice_status status =
        check_space(scratch, bytes, bytes - stored, scratch->request.node_ranks);
    return status || truncate_to(scratch->fd, bytes) ? status : fail_resize(scratch, bytes);
}

static sluice_status grow(struct scratch_disk *scratch, int64_t bytes)
{
    if (passes_size_limit(bytes))
        return sluice_fail(SLUICE_EIO,
                           "spilling needs a file of %s in the scratch folder %s, which is above "
                           "this process's limit on file size; raise that with ulimit -f",
                           size_text(bytes).text, scratch->disk.folder);

    const int64_t held = scratch->bytes;
    sluice_status status = scratch->fd < 0 ? create_file(scratch, bytes) : SLUICE_OK;
    if (!status) /* else a hopeless fallocate would fill the disk before it failed */
        status = check_space(scratch, bytes, bytes - held, 1);
    if (status || TEMP_FAILURE_RETRY(fallocate(scratch->fd, 0, held, bytes - held)) == 0)
        return status;

    const int cause = errno;
    if (cause == EOPNOTSUPP || cause == ENOSYS || cause == EINVAL)
        return grow_sparse(scratch, bytes);
    truncate_to(scratch->fd, held); /* a failed fallocate keeps what it took */
    errno = cause;
    return fail_resize(scratch, bytes);
}

static sluice_status resize(struct disk *disk, int64_t bytes)
{
    struct scratch_disk *scratch = scratch_of(disk);
    sluice_status status = SLUICE_OK;
    if (bytes > scratch->bytes)
        status = grow(scratch, bytes);
    else if (bytes < scratch->bytes && !truncate_to(scratch->fd, bytes))
        status = fail_resize(scratch, bytes);
    if (!status)
        scratch->bytes = bytes;
    return status;
}

/* Some file systems accept O_DIRECT and then refuse a transfer, and some memory cannot take it. */
static bool falls_back(struct scratch_disk *scratch)
{
    if ((errno != EINVAL && errno != EFAULT) || !set_direct(scratch->fd, false))
        return false;
    scratch->is_direct = false; /* last, so that a thread that sees this cannot be refused */
    return true;
}

/* Like the next two, this sets errno if it returns false. */
static bool move_all(struct scratch_disk *scratch, enum direction direction, char *memory,
                     int64_t bytes, int64_t offset)
{
    for (int64_t done = 0; done < bytes;) {
        const bool was_direct = scratch->is_direct;
        const size_t left = (size_t)(bytes - done);
        const ssize_t moved = direction == WRITE
                                  ? pwrite(scratch->fd, memory + done, left, offset + done)
                                  : pread(scratch->fd, memory + done, left, offset + done);
        if (moved == 0) {
            errno = direction == WRITE ? ENOSPC : ENODATA;
            return false;
        }
        if (moved > 0)
            done += moved;
        else if (errno != EINTR && !(was_direct && falls_back(scratch)))
            return false;
    }
    return true;
}

static bool move_bounced(struct scratch_disk *scratch, enum direction direction, char *memory,
                         int64_t bytes, int64_t offset)
{
    /* A failed transfer loses data, so without memory it goes a page at a time. */
    alignas(DISK_ALIGNMENT) char page[DISK_ALIGNMENT];
    const int64_t wanted = min64(round_up(bytes, DISK_ALIGNMENT), BOUNCE_BYTES);
    char *allocated = aligned_alloc(DISK_ALIGNMENT, (size_t)wanted);
    char *bounce = allocated ? allocated : page;
    const int64_t capacity = allocated ? wanted : DISK_ALIGNMENT;
    bool ok = true;
    for (int64_t done = 0; ok && done < bytes; done += capacity) {
        const int64_t part = min64(bytes - done, capacity);
        const int64_t padded = round_up(part, DISK_ALIGNMENT);
        if (direction == WRITE) {
            memcpy(bounce, memory + done, (size_t)part);
            memset(bounce + part, 0, (size_t)(padded - part));
        }
        ok = move_all(scratch, direction, bounce, padded, offset + done);
        if (ok && direction == READ)
            memcpy(memory + done, bounce, (size_t)part);
    }
    const int cause = errno;
    free(allocated);
    errno = cause;
    return ok;
}

static bool move(struct scratch_disk *scratch, enum direction direction, char *memory,
                 int64_t bytes, int64_t offset)
{
    if (offset + bytes > scratch->bytes) {
        errno = ERANGE;
        return false;
    }
    if (direction == WRITE && passes_size_limit(round_up(offset + bytes, DISK_ALIGNMENT))) {
        errno = EFBIG;
        return false;
    }
    int64_t plain = bytes; /* what needs no bounce buffer */
    if (scratch->is_direct)
        plain = (uintptr_t)memory % DISK_ALIGNMENT ? 0 : round_down(bytes, DISK_ALIGNMENT);
    return move_all(scratch, direction, memory, plain, offset) &&
           (plain == bytes ||
            move_bounced(scratch, direction, memory + plain, bytes - plain, offset + plain));
}

static sluice_status transfer(struct disk *disk, enum direction direction, void *memory,
                              int64_t bytes, int64_t offset)
{
    struct scratch_disk *scratch = scratch_of(disk);
    if (move(scratch, direction, memory, bytes, offset))
        return SLUICE_OK;
    fail_errno(SLUICE_EIO, "cannot %s the scratch file in %s",
               direction == WRITE ? "write" : "read", disk->folder);
    return explain(scratch, scratch->bytes);
}

static sluice_status read_bytes(struct disk *disk, void *memory, int64_t bytes, int64_t offset)
{
    return transfer(disk, READ, memory, bytes, offset);
}

static sluice_status write_bytes(struct disk *disk, const void *memory, int64_t bytes,
                                 int64_t offset)
{
    return transfer(disk, WRITE, (void *)memory, bytes, offset);
}

static void close_disk(struct disk *disk)
{
    struct scratch_disk *scratch = scratch_of(disk);
    if (scratch->fd >= 0)
        close(scratch->fd);
    free(scratch);
}

sluice_status scratch_disk_open(const struct scratch_request *request, struct facts *facts,
                                struct disk **out)
{
    static const struct disk_ops ops = {
        .resize = resize, .read = read_bytes, .write = write_bytes, .close = close_disk};
    struct scratch_disk *scratch = malloc(sizeof *scratch);
    if (!scratch)
        return fail_memory("the scratch file");
    *scratch = (struct scratch_disk){.disk = {.ops = &ops, .folder = request->folder},
                                     .request = *request,
                                     .facts = facts,
                                     .fd = -1};
    *out = &scratch->disk;
    return SLUICE_OK;
}

bool scratch_disk_is_direct(struct disk *disk)
{
    return scratch_of(disk)->is_direct;
}
