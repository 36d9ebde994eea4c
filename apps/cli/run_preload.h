/* Where the shims are, and how one gets into a program. */
#ifndef SLUICE_CLI_RUN_PRELOAD_H
#define SLUICE_CLI_RUN_PRELOAD_H

#include "run_program.h"

/* Make `path` that of libsluice_shim_NAME.so, beside libsluice, and say whether it is there. */
bool shim_find(const char *name, char path[PATH_MAX]);

/* Put `shim` first in LD_PRELOAD, unless the program would ignore it. */
sluice_status shim_preload(const char *shim, const struct program *program);

sluice_status set_variable(const char *name, const char *value);

#endif
