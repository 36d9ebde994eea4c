/* The cost model: which calls are worth taking. */
#ifndef SLUICE_SHIM_CHOICE_H
#define SLUICE_SHIM_CHOICE_H

#include "call.h"

#include <sluice/probe.h>

struct means {
    bool has_gpus;
    bool has_own_kernels; /* and not only the BLAS's */
    int threads;
    int library_threads;    /* as from machine_library_threads() */
    bool threads_are_asked; /* by SLUICE_THREADS */
    sluice_rates rates;     /* for the call's type; zeros without a profile */
};

bool choice_is_faster(const struct call *call, struct means means);

/* Whether calls of so many flops in all repay the start of a flow. */
bool choice_repays_start(double flops, struct means means);

/* A bound for the host memory that a call takes beyond the caller's arrays. */
double choice_extra_bytes(const struct call *call, bool has_gpus);

#endif
