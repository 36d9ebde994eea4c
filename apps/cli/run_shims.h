/* All the shims: which of them a program gets, and where they are. */
#ifndef SLUICE_CLI_RUN_SHIMS_H
#define SLUICE_CLI_RUN_SHIMS_H

#include "run_program.h"
#include "session.h"

/* Have the program load those that it needs. If it cannot have one, warn: it still runs. */
void shims_add(struct session *session, const struct program *program, bool reports);

/* A line about each shim, for `sluice info`; false after the last. */
bool shims_describe(size_t index, char *text, size_t capacity);

#endif
