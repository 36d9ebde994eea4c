/* What can be known of a program without running it. */
#ifndef SLUICE_CLI_RUN_PROGRAM_H
#define SLUICE_CLI_RUN_PROGRAM_H

#include "run_libraries.h"

#include <limits.h>
#include <stdbool.h>

struct program {
    const char *name;           /* as the user wrote it */
    char path[PATH_MAX];        /* what to execute */
    char interpreter[PATH_MAX]; /* of a script, even behind env; or else the path */
    char image[PATH_MAX];       /* the real file of that */
    struct libraries libraries; /* of the image; the caller frees them */
    bool is_privileged;         /* so the loader will ignore LD_PRELOAD */
    bool is_open_ended;         /* it runs other programs or loads modules, as a shell or Python */
};

/* Find `name` as a shell would, and fail if there is no such file that may be executed. */
sluice_status program_inspect(const char *name, struct program *out);

/* Whether `symbol` is linked into the image, as elf_holds() tells. */
bool program_holds(const struct program *program, const char *symbol, const char *message);

#endif
