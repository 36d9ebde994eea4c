/* What can be known of a program without running it. */
#ifndef SLUICE_CLI_RUN_PROGRAM_H
#define SLUICE_CLI_RUN_PROGRAM_H

#include "run_libraries.h"

#include <limits.h>
#include <stdbool.h>

struct program {
    const char *name;           /* as the user wrote it */
    char path[PATH_MAX];        /* what to execute */
    char image[PATH_MAX];       /* what the kernel then loads: for a script, its interpreter */
    struct libraries libraries; /* of the image; the caller frees them */
    bool is_privileged;         /* so the loader will ignore LD_PRELOAD */
};

/* Find `name` as a shell would, and fail if there is no such file that may be executed. */
sluice_status program_inspect(const char *name, struct program *out);

#endif
