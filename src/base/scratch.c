#include "base/scratch.h"

#include "base/status.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

sluice_status scratch_open(const char *folder, int *fd)
{
    *fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*fd >= 0)
        return SLUICE_OK;

    /* Network file systems lack O_TMPFILE. */
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/sluice-XXXXXX", folder);
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return fail_errno(SLUICE_EIO, "cannot create a file in the scratch folder %s", folder);
    unlink(path);
    return SLUICE_OK;
}

bool scratch_is_in_ram(const char *folder)
{
    struct statfs system;
    return statfs(folder, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || (uint32_t)system.f_type == RAMFS_MAGIC);
}

int64_t scratch_free_bytes(const char *folder)
{
    struct statvfs space;
    if (statvfs(folder, &space) != 0 || space.f_blocks == 0)
        return -1;
    const double bytes = (double)space.f_bavail * (double)space.f_frsize;
    return bytes < 0x1p62 ? (int64_t)bytes : -1;
}

const char *scratch_default_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen)
        return chosen;
    const bool var_is_better = scratch_is_in_ram("/tmp") && !scratch_is_in_ram("/var/tmp") &&
                               access("/var/tmp", W_OK | X_OK) == 0;
    return var_is_better ? "/var/tmp" : "/tmp";
}
