/* What the LAPACK shim will choose, by its own table: to find out by calling would take minutes. */
#ifndef BENCH_SHIMS_FORECAST_H
#define BENCH_SHIMS_FORECAST_H

#include "shims/calls.h"

/* The least order at which the call is taken, or top + 1. */
int forecast_threshold(const struct lapack_call *call, int top);

#endif
