#include "base/scratch.h"

#include "base/status.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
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
