/* Scratch files, which have no name and so vanish however the process ends. */
#ifndef SLUICE_BASE_SCRATCH_H
#define SLUICE_BASE_SCRATCH_H

#include <sluice/status.h>
#include <stdbool.h>
#include <stdint.h>

/* Open an empty file in `folder` for reading and writing. */
sluice_status scratch_open(const char *folder, int *fd);

/* Whether the files of `folder` take memory, as those of tmpfs and ramfs do. */
bool scratch_is_in_ram(const char *folder);

/* Negative if the file system does not say. */
int64_t scratch_free_bytes(const char *folder);

/* $TMPDIR; or else /tmp, unless that is in RAM and /var/tmp is a writable folder that is not. */
const char *scratch_default_folder(void);

#endif
