/* Stand-ins for the calls on files, but for those that only clean up. */
#include "faults/sweep.h"
#include "support/wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#define FAILS(name) (fault_strikes(IO_CALL, name) && (errno = EIO))

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own */
#define MAY_FAIL(type, failure, name, arguments, ...)                                              \
    WRAP(type, name, __VA_ARGS__)                                                                  \
    {                                                                                              \
        return FAILS(#name) ? (failure) : real_##name arguments;                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

MAY_FAIL(int, -1, open, (path, flags, mode), const char *path, int flags, mode_t mode)
MAY_FAIL(int, -1, mkostemp, (path, flags), char *path, int flags)
MAY_FAIL(int, -1, fcntl, (fd, command, argument), int fd, int command, long argument)
MAY_FAIL(int, -1, access, (path, mode), const char *path, int mode)
MAY_FAIL(int, -1, faccessat, (at, path, mode, flags), int at, const char *path, int mode, int flags)
MAY_FAIL(int, -1, stat, (path, out), const char *path, struct stat *out)
MAY_FAIL(int, -1, fstat, (fd, out), int fd, struct stat *out)
MAY_FAIL(int, -1, statfs, (path, out), const char *path, struct statfs *out)
MAY_FAIL(int, -1, statvfs, (path, out), const char *path, struct statvfs *out)
MAY_FAIL(ssize_t, -1, readlink, (path, out, room), const char *path, char *out, size_t room)
MAY_FAIL(ssize_t, -1, read, (fd, to, bytes), int fd, void *to, size_t bytes)
MAY_FAIL(ssize_t, -1, write, (fd, from, bytes), int fd, const void *from, size_t bytes)
MAY_FAIL(ssize_t, -1, pread, (fd, to, bytes, at), int fd, void *to, size_t bytes, off_t at)
MAY_FAIL(ssize_t, -1, pwrite, (fd, from, bytes, at), int fd, const void *from, size_t bytes,
         off_t at)
MAY_FAIL(int, -1, ftruncate, (fd, bytes), int fd, off_t bytes)
MAY_FAIL(int, -1, fallocate, (fd, mode, at, bytes), int fd, int mode, off_t at, off_t bytes)
MAY_FAIL(int, -1, fchown, (fd, user, group), int fd, uid_t user, gid_t group)
MAY_FAIL(int, -1, fchmod, (fd, mode), int fd, mode_t mode)
MAY_FAIL(int, -1, linkat, (at, from, to_at, to, flags), int at, const char *from, int to_at,
         const char *to, int flags)
MAY_FAIL(int, -1, rename, (from, to), const char *from, const char *to)
MAY_FAIL(FILE *, NULL, fopen, (path, mode), const char *path, const char *mode)
MAY_FAIL(FILE *, NULL, fdopen, (fd, mode), int fd, const char *mode)

/* No trial needs its files to last, and a disk would take most of the time. */
WRAP(int, fsync, int fd)
{
    (void)fd;
    return FAILS("fsync") ? -1 : 0;
}

WRAP(int, fclose, FILE *file)
{
    const int result = real_fclose(file);
    return FAILS("fclose") ? EOF : result;
}

/* The linker does not reach zlib's own calls, so it gets a descriptor that refuses them. */
WRAP(gzFile, gzdopen, int fd, const char *mode)
{
    if (fault_strikes(ALLOCATION, "gzdopen"))
        return NULL;
    if (fault_strikes(IO_CALL, "zlib's read or write")) {
        const int refusing = real_open("/dev/null", *mode == 'r' ? O_WRONLY : O_RDONLY, 0);
        dup3(refusing, fd, O_CLOEXEC);
        close(refusing);
    }
    return real_gzdopen(fd, mode);
}
