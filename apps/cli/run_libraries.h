/* The shared libraries that a program would load, directly or not, as its loader lists them. */
#ifndef SLUICE_CLI_RUN_LIBRARIES_H
#define SLUICE_CLI_RUN_LIBRARIES_H

#include <sluice/status.h>
#include <stdbool.h>
#include <stddef.h>

struct libraries {
    char **paths; /* in the order in which symbols are looked up */
    size_t count;
};

/*
 * List them without running the program. There are none if it is static or cannot be read, or if
 * one is missing, which the loader will say itself when the program starts.
 */
sluice_status libraries_list(const char *program, struct libraries *out);
void libraries_free(struct libraries *libraries);

/* The first whose file name starts with `prefix`, or NULL. */
const char *libraries_named(const struct libraries *libraries, const char *prefix);

bool library_defines(const char *path, const char *symbol);

/* The first that defines `symbol`, or NULL. */
const char *libraries_defining(const struct libraries *libraries, const char *symbol);

#endif
