#include "faults.h"

#include "base/number.h"
#include "disk/disk.h"
#include "support/wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>
struct faults faults;
struct seen seen;

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static bool is_folder(const char *path, const char *folder)
{
    return folder && strcmp(path, folder) == 0;
}

WRAP(int, access, const char *path, int mode)
{
    (void)mode;
    return is_folder(path, faults.read_only) ? fail_with(EROFS) : 0;
}

WRAP(int, statfs, const char *path, struct statfs *out)
{
    *out = (struct statfs){.f_type = EXT4_SUPER_MAGIC};
    if (is_folder(path, faults.in_ram[0]))
        out->f_type = TMPFS_MAGIC;
    if (is_folder(path, faults.in_ram[1]))
        out->f_type = RAMFS_MAGIC;
    return 0;
}

WRAP(int, statvfs, const char *path, struct statvfs *out)
{
    if (!faults.free_bytes)
        return real_statvfs(path, out);
    const fsblkcnt_t blocks = (fsblkcnt_t)max64(faults.free_bytes / KIB, 0);
    *out = (struct statvfs){.f_frsize = KIB, .f_blocks = 4 * blocks, .f_bavail = blocks};
    return 0;
}

WRAP(int, fallocate, int fd, int mode, off_t offset, off_t bytes)
{
    seen.fd = fd;
    seen.fallocates++;
    if (!faults.fallocate_error)
        return real_fallocate(fd, mode, offset, bytes);
    if (faults.fallocate_error == ENOSPC)
        real_fallocate(fd, mode, offset, bytes / 2);
    return fail_with(faults.fallocate_error);
}

WRAP(int, fcntl, int fd, int command, long argument)
{
    if (command != F_SETFL)
        return real_fcntl(fd, command, argument);
    if (faults.refuses_direct && (argument & O_DIRECT))
        return fail_with(EINVAL);
    seen.is_direct = argument & O_DIRECT;
    real_fcntl(fd, command, argument); /* the real file system may have no direct I/O */
    return 0;
}

/* The bytes that a transfer may move, or -1. */
static ssize_t admit(const void *memory, size_t bytes, off_t offset)
{
    static _Thread_local bool interrupts;
    if (faults.transfer_error)
        return fail_with(faults.transfer_error);
    if (seen.is_direct && faults.direct_error)
        return fail_with(faults.direct_error);
    if (seen.is_direct && ((uintptr_t)memory | bytes | (size_t)offset) % DISK_ALIGNMENT)
        return fail_with(EINVAL);
    if (!faults.most_at_a_time)
        return (ssize_t)bytes;
    interrupts = !interrupts;
    return interrupts ? fail_with(EINTR) : min64((int64_t)bytes, faults.most_at_a_time);
}

WRAP(ssize_t, pread, int fd, void *memory, size_t bytes, off_t offset)
{
    const ssize_t admitted = admit(memory, bytes, offset);
    return admitted < 0 ? -1 : real_pread(fd, memory, (size_t)admitted, offset);
}

WRAP(ssize_t, pwrite, int fd, const void *memory, size_t bytes, off_t offset)
{
    const ssize_t admitted = admit(memory, bytes, offset);
    return admitted < 0 ? -1 : real_pwrite(fd, memory, (size_t)admitted, offset);
}
