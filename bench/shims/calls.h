/* The calls of the LAPACK shim that are timed: their inputs, and the checks of their results. */
#ifndef BENCH_SHIMS_CALLS_H
#define BENCH_SHIMS_CALLS_H

#include "call.h"
#include "shims/operands.h"

struct lapack_call {
    const char *name;    /* such as "dgemm" */
    const char *variant; /* follows the name in the table */
    enum family family;
    /* `routine` is the shim's or the library's. */
    void (*call)(void *routine, struct operands *operands);
    void (*check)(const struct operands *operands, const char *who);
    double flops; /* over n^3; 0 for 2 n^2 */
    struct inputs inputs;
};

extern const struct lapack_call lapack_calls[];
extern const int lapack_call_count;

double flops_at(const struct lapack_call *call, int n);

/* The operands of one call, with the workspace that the library asks for. */
struct operands call_prepare(const struct lapack_call *call, int n);

/* End the program unless the call has succeeded on them. */
void call_check(const struct lapack_call *call, const struct operands *operands, const char *who);

#endif
