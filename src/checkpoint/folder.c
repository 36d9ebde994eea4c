#include "checkpoint/folder.h"

#include "base/status.h"
#include "io/bytes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char manifest_name[] = "sluice.manifest";

/* What is no part of a checkpoint is named like any draft, so the command's Ctrl-C removes it. */
static const char lock_name[] = ".sluice-lock";
static const char draft_name[] = ".sluice-manifest";

struct file_name tile_draft_name(int64_t number, int64_t rank)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, ".sluice-%" PRId64 ".%" PRId64 ".tiles", number, rank);
    return name;
}

struct file_name tile_file_name(int64_t number, int64_t rank)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "sluice.%" PRId64 ".%" PRId64 ".tiles", number, rank);
    return name;
}

sluice_status folder_refuse(const struct folder *folder, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    status_vfail(SLUICE_EINPUT, format, args);
    va_end(args);
    sluice_fail(SLUICE_EINPUT,
                "the checkpoint in %s %s; to start anew, remove its files or name another folder",
                folder->path, sluice_error_message());
    return SLUICE_EINPUT;
}

sluice_status folder_fail(const struct folder *folder, const char *verb, const char *name)
{
    fail_errno(SLUICE_EIO, "cannot %s the checkpoint's file %s/%s", verb, folder->path, name);
    return SLUICE_EIO;
}

static bool open_folder(struct folder *folder)
{
    if (folder->fd < 0)
        folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder->fd >= 0;
}

static sluice_status fail_folder(const struct folder *folder)
{
    return fail_errno(SLUICE_EIO, "cannot keep checkpoints in the folder %s", folder->path);
}

sluice_status folder_try_lock(struct folder *folder)
{
    if (!open_folder(folder) &&
        (errno != ENOENT || (mkdir(folder->path, 0777) && errno != EEXIST) || !open_folder(folder)))
        return fail_folder(folder);
    folder->lock = openat(folder->fd, lock_name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (folder->lock < 0)
        return fail_folder(folder);

    /* Some cluster file systems have no locks. A file without a name was the last holder's. */
    struct stat file;
    if ((flock(folder->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) ||
        (!fstat(folder->lock, &file) && !file.st_nlink))
        close_if_open(&folder->lock);
    return SLUICE_OK;
}

sluice_status folder_join(struct folder *folder)
{
    if (open_folder(folder) && !faccessat(folder->fd, lock_name, F_OK, 0))
        return SLUICE_OK;
    return fail_errno(SLUICE_EIO,
                      "all ranks must share the checkpoint's folder, but one does not see %s/%s",
                      folder->path, lock_name);
}

void folder_close(struct folder *folder)
{
    if (folder->lock >= 0)
        unlinkat(folder->fd, lock_name, 0);
    close_if_open(&folder->lock);
    close_if_open(&folder->fd);
}

static sluice_status read_manifest(const struct folder *folder, int fd, struct manifest *out)
{
    struct stat file;
    if (fstat(fd, &file))
        return folder_fail(folder, "read", manifest_name);
    if (!S_ISREG(file.st_mode) || file.st_size > MOST_MANIFEST_BYTES)
        return folder_refuse(folder, "is damaged: %s is no manifest", manifest_name);
    void *bytes = malloc((size_t)file.st_size + 1);
    if (!bytes)
        return fail_memory("a checkpoint's manifest");

    const int64_t count = read_at(fd, bytes, file.st_size, 0);
    sluice_status status = count < 0 ? folder_fail(folder, "read", manifest_name) : SLUICE_OK;
    if (!status && manifest_parse(bytes, count, out))
        status = folder_refuse(folder, "%s", sluice_error_message());
    if (status)
        free(bytes);
    return status;
}

sluice_status folder_read_manifest(const struct folder *folder, struct manifest *out)
{
    const int fd = openat(folder->fd, manifest_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? SLUICE_OK : folder_fail(folder, "read", manifest_name);
    const sluice_status status = read_manifest(folder, fd, out);
    close(fd);
    return status;
}

/* Not every file system can do that for a folder. */
static bool sync_names(const struct folder *folder)
{
    return !fsync(folder->fd) || errno == EINVAL;
}

static sluice_status write_draft(const struct folder *folder, const struct manifest *manifest)
{
    const int fd = openat(folder->fd, draft_name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return folder_fail(folder, "write", draft_name);
    sluice_status status = SLUICE_OK;
    if (write_at(fd, manifest->header, manifest->bytes, 0) || fsync(fd))
        status = folder_fail(folder, "write", draft_name);
    if (close(fd) && !status)
        status = folder_fail(folder, "write", draft_name);
    return status;
}

sluice_status folder_commit(const struct folder *folder, const struct manifest *manifest)
{
    const sluice_status status = write_draft(folder, manifest);
    if (status)
        return status;
    /* The tile files' names must last before the manifest's, and that before the old files go. */
    if (!sync_names(folder) || renameat(folder->fd, draft_name, folder->fd, manifest_name) ||
        !sync_names(folder))
        return folder_fail(folder, "write", manifest_name);
    folder_sweep(folder, manifest->header->number);
    return SLUICE_OK;
}

void folder_sweep(const struct folder *folder, int64_t number)
{
    char kept[64];
    snprintf(kept, sizeof kept, "sluice.%" PRId64 ".*", number);
    unlinkat(folder->fd, draft_name, 0);

    int fd = openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) { /* they only take space, and the next sweep finds them */
        close_if_open(&fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!fnmatch(".sluice-[0-9]*.[0-9]*.tiles", entry->d_name, 0) ||
            (!fnmatch("sluice.[0-9]*.[0-9]*.tiles", entry->d_name, 0) &&
             fnmatch(kept, entry->d_name, 0) != 0))
            unlinkat(folder->fd, entry->d_name, 0);
    closedir(listing);
}

sluice_status folder_clear(const struct folder *folder)
{
    if (unlinkat(folder->fd, manifest_name, 0) ? errno != ENOENT : !sync_names(folder))
        return folder_fail(folder, "remove", manifest_name);
    folder_sweep(folder, 0);
    return SLUICE_OK;
}
