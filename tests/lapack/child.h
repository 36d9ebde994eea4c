/* The shim reads its variables once and reports at the exit, so each case runs in a new process. */
#ifndef SLUICE_TESTS_LAPACK_CHILD_H
#define SLUICE_TESTS_LAPACK_CHILD_H

#include "support/test.h"

struct outcome {
    int status; /* as a shell gives it */
    char text[16384];
};

/* `variables` are "NAME=value", and end in NULL. The caller must not have called the shim. */
const struct outcome *run_child(void (*body)(void), const char *const variables[]);

#define RUN(body, ...) run_child(body, (const char *const[]){__VA_ARGS__, NULL})
#define TAKE_ALL "SLUICE_MIN_SIZE=0"

enum { SOME = -1 };

/* The child must have succeeded, and its report must have these counts for the routine. */
void expect_calls(const struct outcome *outcome, const char *routine, int taken, int forwarded);

#endif
