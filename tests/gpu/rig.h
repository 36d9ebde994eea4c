/* What the GPU tests share: one flow, and CUDA as a user's program would hold it. */
#ifndef SLUICE_TESTS_GPU_RIG_H
#define SLUICE_TESTS_GPU_RIG_H

#include "support/test.h"

#include "device/device.h"
#include "gpu/test_calls.h"

#include <sluice/sluice.h>

#define assert_cuda(call) assert_ok(driver_check(&rig.cu, call, "it"))

extern const char user_kernels_cubins[], user_kernels_ptx[];

enum user_kernel { AXPY, MIX, DAWDLE, USER_KERNEL_COUNT };

struct rig_gpu {
    CUdevice handle;
    CUcontext context;
    CUstream stream;
    CUmodule module;
    CUfunction kernels[USER_KERNEL_COUNT];
};

extern struct rig {
    sluice_flow *flow;
    struct cuda_driver cu;
#define TEST_SLOT(name, since) PFN_cu##name##_v##since name;
    TEST_CALLS(TEST_SLOT)
#undef TEST_SLOT
    int gpu_count;
    struct rig_gpu gpus[MAX_GPUS]; /* those of this rank's flow */
} rig;

/* Those that the process sees, or 1 if there are none. It needs no flow. */
int rig_visible_gpus(void);

/* Join a flow, ready its GPUs and begin steady state. With no GPU it exits, to skip or fail. */
void rig_open(const char *const settings[]);
/* Returns the exit status, given the number of failed tests. */
int rig_close(int failures);

/* Make `gpu` current on this thread, and undo that. */
void rig_enter(const struct rig_gpu *gpu);
void rig_leave(void);

/* Launch a kernel of user_kernels.cu in the current context. Any thread may call it. */
sluice_status rig_launch(enum user_kernel kernel, unsigned blocks, unsigned threads, void *stream,
                         void *args);

/* Make what is queued next on the current GPU's `stream` wait for some milliseconds. */
void rig_delay(CUstream stream);

bool rig_is_double(void);

/* On the double, have any call that may wait for a GPU abort the test. */
void rig_steady_state(bool on);

/* On the double, refuse the next `launches` for lack of memory. */
void rig_starve(int64_t launches);

int64_t rig_count(sluice_counter counter);

#endif
