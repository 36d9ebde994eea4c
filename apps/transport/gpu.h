/* The work of work.h, as launches on a task's GPU. */
#ifndef TRANSPORT_GPU_H
#define TRANSPORT_GPU_H

#include "work.h"

/* Collective. */
sluice_status gpu_load_kernels(sluice_flow *flow, sluice_module **out);

sluice_status gpu_emit(sluice_task *task, const struct emit *emit);
sluice_status gpu_sweep(sluice_task *task, const struct sweep *sweep);
sluice_status gpu_combine(sluice_task *task, const struct combine *combine);
sluice_status gpu_tally(sluice_task *task, const struct tally *tally);
sluice_status gpu_products(sluice_task *task, const struct products *products);

#endif
