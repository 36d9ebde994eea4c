/* The workloads that the benchmarks run. A name is the family's and a number, as in "FFT/2". */
#ifndef WORKLOADS_CATALOGUE_H
#define WORKLOADS_CATALOGUE_H

#include "workloads/workload.h"

/* The first entry from `first` on whose name holds `text`, in either case; or -1. */
int catalogue_find(const char *text, int first);

/* As workload_create(). */
sluice_status catalogue_create(int entry, struct workload *out);

#endif
