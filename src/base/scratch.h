/* Scratch files, which have no name and so vanish however the process ends. */
#ifndef SLUICE_BASE_SCRATCH_H
#define SLUICE_BASE_SCRATCH_H

#include <sluice/status.h>

/* Open an empty file in `folder` for reading and writing. */
sluice_status scratch_open(const char *folder, int *fd);

#endif
