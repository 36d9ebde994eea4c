/*
 * CUDA kernels for a program that links no CUDA library, so that one binary runs with and without
 * GPUs. A program that links the CUDA runtime launches on sluice_task_stream() instead.
 */
#ifndef SLUICE_MODULE_H
#define SLUICE_MODULE_H

#include <sluice/task.h>

SLUICE_BEGIN_DECLS

typedef struct sluice_module sluice_module;

/**
 * Load kernels on all GPUs of the flow: from `cubins`, a fatbin, if that fits the driver and the
 * GPU, and else from the text `ptx`. Either may be NULL. `names` lists the `extern "C"` kernels,
 * and ends in NULL. Collective, and it waits. Without GPUs it succeeds too. The module lasts as
 * long as the flow.
 */
SLUICE_API sluice_status sluice_module_load(sluice_flow *flow, const void *cubins, const char *ptx,
                                            const char *const names[], sluice_module **out);

/**
 * In a CUDA body, queue the kernel `names[kernel]` on the task's stream, in a line of `blocks`
 * blocks of `threads` threads. It takes one argument, which is copied from `argument` at once.
 * With no blocks, nothing is queued.
 */
SLUICE_API sluice_status sluice_task_launch(sluice_task *task, const sluice_module *module,
                                            int kernel, int64_t blocks, int threads,
                                            const void *argument);

SLUICE_END_DECLS
#endif
