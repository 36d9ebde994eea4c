#include "flux_file_draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_NAME_TRIES = 100 };

static sluice_status fail_to_write(const struct flux_draft *draft, sluice_status status)
{
    return sluice_fail(status, "cannot write %s: %s", draft->name, strerror(errno));
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* A link stays a link, even to a file that does not exist yet. stat() has ruled out a loop. */
static void follow_links(char path[PATH_MAX])
{
    char link[PATH_MAX];
    for (ssize_t length; (length = readlink(path, link, sizeof link)) > 0;) {
        const int kept = link[0] == '/' ? 0 : folder_length(path);
        if (kept + length >= PATH_MAX)
            return;
        snprintf(path + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)length, link);
    }
}

static sluice_status create_temporary(struct flux_draft *draft, mode_t mode)
{
    const int folder = folder_length(draft->path);
    errno = EEXIST;
    for (int try = 0; try < MOST_NAME_TRIES && errno == EEXIST; try++) {
        snprintf(draft->temporary, sizeof draft->temporary, "%.*s.sluice-%d-%d", folder,
                 draft->path, (int)getpid(), try);
        draft->fd = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (draft->fd >= 0)
            return SLUICE_OK;
    }
    draft->temporary[0] = '\0';
    if (errno != ENOENT)
        return fail_to_write(draft, SLUICE_EIO);
    return sluice_fail(SLUICE_EINVAL, "cannot write %s: the folder %.*s does not exist",
                       draft->name, folder, draft->path);
}

static sluice_status make_room(const struct flux_draft *draft, int64_t bytes)
{
    struct statvfs disk;
    if (fstatvfs(draft->fd, &disk) == 0 && disk.f_blocks > 0) {
        const double free_bytes = (double)disk.f_bfree * (double)disk.f_frsize;
        if (free_bytes < (double)bytes)
            return sluice_fail(SLUICE_EIO,
                               "cannot write %s: the flux takes %.1f MiB, but its disk has only "
                               "%.1f MiB free",
                               draft->name, (double)bytes / 0x1p20, free_bytes / 0x1p20);
    }
    return ftruncate(draft->fd, bytes) ? fail_to_write(draft, SLUICE_EIO) : SLUICE_OK;
}

sluice_status flux_draft_open(struct flux_draft *draft, const char *path, int64_t bytes)
{
    *draft = (struct flux_draft){.name = path};
    struct stat old;
    const bool replaces = stat(path, &old) == 0;
    if (!replaces && errno != ENOENT)
        return fail_to_write(draft, errno == EACCES ? SLUICE_EIO : SLUICE_EINVAL);
    if (replaces && !S_ISREG(old.st_mode))
        return sluice_fail(SLUICE_EINVAL, "cannot write %s: it is %s", path,
                           S_ISDIR(old.st_mode) ? "a folder" : "not a regular file");
    /* A rename would replace even a file that its owner has protected. */
    if (replaces && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
        return fail_to_write(draft, SLUICE_EIO);

    snprintf(draft->path, sizeof draft->path, "%s", path);
    follow_links(draft->path);
    const mode_t mode = replaces ? old.st_mode & 0777 : 0666;
    const sluice_status status = create_temporary(draft, mode);
    if (!status && replaces)
        fchmod(draft->fd, mode); /* whatever the umask */
    return status ? status : make_room(draft, bytes);
}

sluice_status flux_draft_write(const struct flux_draft *draft, int64_t offset, const void *data,
                               size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t count =
            pwrite(draft->fd, (const char *)data + done, bytes - done, offset + (int64_t)done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return fail_to_write(draft, SLUICE_EIO);
    }
    return SLUICE_OK;
}

sluice_status flux_draft_commit(struct flux_draft *draft)
{
    if ((fsync(draft->fd) && errno != EINVAL) || rename(draft->temporary, draft->path))
        return fail_to_write(draft, SLUICE_EIO);
    close(draft->fd);
    draft->temporary[0] = '\0';
    return SLUICE_OK;
}

void flux_draft_close(struct flux_draft *draft)
{
    if (!draft->temporary[0])
        return;
    close(draft->fd);
    unlink(draft->temporary);
    draft->temporary[0] = '\0';
}
