#include "base/status.h"
#include "io/target.h"

#include <errno.h>
#include <sluice/io.h>
#include <string.h>
#include <unistd.h>

static sluice_status write_text(struct target *target, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t written = write(target->fd, text, left);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return fail_errno(SLUICE_EIO, "cannot write %s", target->name);
        text += written;
        left -= (size_t)written;
    }
    return target_commit(target);
}

sluice_status sluice_text_save(const char *path, const char *text)
{
    if (!path)
        return sluice_fail(SLUICE_EINVAL, "sluice_text_save: the path is NULL");
    struct target target;
    sluice_status status = target_plan_text(&target, path);
    if (!status && (text || !target.is_stream))
        status = target_open(&target);
    if (!status && text)
        status = write_text(&target, text);
    target_close(&target);
    return status;
}
