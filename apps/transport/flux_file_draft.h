/* A file that takes the place of another only once it is whole. */
#ifndef TRANSPORT_FLUX_FILE_DRAFT_H
#define TRANSPORT_FLUX_FILE_DRAFT_H

#include <limits.h>
#include <sluice/status.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is a closed one. */
struct flux_draft {
    const char *name; /* as the user gave it */
    int fd;
    char path[PATH_MAX];           /* with links followed */
    char temporary[PATH_MAX + 64]; /* empty unless the draft is open */
};

/* Start a file of `bytes` beside `path`. Close it whatever this returns. */
sluice_status flux_draft_open(struct flux_draft *draft, const char *path, int64_t bytes);

/* Any number of threads may write at once. */
sluice_status flux_draft_write(const struct flux_draft *draft, int64_t offset, const void *data,
                               size_t bytes);

sluice_status flux_draft_commit(struct flux_draft *draft);

/* What was not committed vanishes. */
void flux_draft_close(struct flux_draft *draft);

#endif
