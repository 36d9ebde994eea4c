/* The layouts of the GPU's benchmarks of packing, and their hand-written kernels. */
#ifndef BENCH_GPU_HAND_H
#define BENCH_GPU_HAND_H

#include "gpu/hand_kernels.h"
#include "gpu/nvidia.h"
#include "support/trials.h"

/* Blocks `stride` bytes apart; with 0, floats at random in an array `spread` times larger. */
struct shape {
    const char *name;
    int block_bytes, stride, spread;
};

/* Those of the 16 KiB messages, like specfem3D_oc and NAS_MG_y. */
extern const struct shape sparse_shape, dense_shape;

struct hand {
    struct workload workload;
    sluice_packer *packer;
    CUfunction kernel;
    struct rows_args args;
};

/* Make that GPU current, or say in a note that `benchmark` is unmeasured and return false. */
bool hand_open_gpu(const char *benchmark, int gpu);

/* Messages of about `bytes`, with a packer on the current GPU. */
void hand_create(const struct shape *shape, int64_t bytes, struct hand *out);
void hand_destroy(struct hand *hand);

/* Queue one kernel on the default stream, for `count` messages from `first` on. */
void hand_launch(const struct hand *hand, const struct site *from, const struct site *to, int first,
                 int count);

/* A trial of that step, whose context is `hand`. */
struct trial hand_trial(const struct hand *hand, const struct packing *packing,
                        enum direction direction, const char *name, trial_step *step);

/* One launch for all messages, and one synchronisation. */
trial_step step_by_one_kernel;

enum { GPU_RUN_MICROSECONDS = 3000 };

#endif
