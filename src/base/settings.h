/* A flow's settings, from the environment and from "name=value" strings. */
#ifndef SLUICE_BASE_SETTINGS_H
#define SLUICE_BASE_SETTINGS_H

#include <limits.h>
#include <sluice/status.h>
#include <stdint.h>

enum { SETTING_AUTO = -1 };

/* A number that nobody gave is SETTING_AUTO. */
struct settings {
    int64_t threads, gpus, gpu_ranks, tile, window, hybrid, stall_seconds;
    int64_t gpu_memory, host_memory; /* bytes, for the whole rank */
    char scratch[PATH_MAX];          /* never empty */
    char trace[PATH_MAX];            /* empty for no trace */
    char profile[PATH_MAX];          /* a file, "none", or empty for the cached one */
};

/* `list` is NULL or ends in NULL, and overrides the variables. */
sluice_status settings_read(const char *const list[], struct settings *out);

/* A size that only a variable can set. Without the variable, `*bytes` stays as it is. */
sluice_status settings_read_size(const char *variable, int64_t *bytes);

struct size_text {
    char text[32];
};

/* A size for people to read, such as "1.5 GiB". */
struct size_text size_text(int64_t bytes);

#endif
