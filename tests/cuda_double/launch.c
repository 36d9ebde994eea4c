/* Modules and launches. Blocks, and the threads in a block, run in a shuffled order. */
#include "cuda_double/kernel.h"
#include "cuda_double/machine.h"

#include "base/random.h"

#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARGS_MOST = 4096, THREADS_MOST = 1024, GRID_YZ_MOST = 65535, SHARED_MOST = 48 * 1024 };

_Thread_local struct index3 threadIdx, blockIdx, blockDim, gridDim;
static _Thread_local pthread_barrier_t *barrier;

struct CUmod_st {
    struct object object;
    const char *ptx; /* NULL for cubins */
};

struct CUfunc_st {
    struct object object;
    CUmodule module;
    const struct host_kernel *kernel;
};

struct launch {
    const struct host_kernel *kernel;
    struct index3 grid, block;
    const void *args;
};

struct queued_launch {
    const struct host_kernel *kernel;
    struct launch_shape shape;
    _Alignas(16) char args[ARGS_MOST];
};

struct gpu_thread {
    const struct launch *launch;
    int64_t block, thread;
    pthread_barrier_t *barrier;
    pthread_t host_thread;
};

void block_barrier(void)
{
    REQUIRE(barrier, "a kernel that is declared without barriers has one");
    pthread_barrier_wait(barrier);
}

static int64_t volume(struct index3 size)
{
    return (int64_t)size.x * size.y * size.z;
}

static struct index3 index_in(struct index3 size, int64_t number)
{
    return (struct index3){(unsigned)(number % size.x), (unsigned)(number / size.x % size.y),
                           (unsigned)(number / size.x / size.y)};
}

int64_t *shuffled(int64_t count)
{
    int64_t *order = allocate((size_t)count * sizeof *order);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t other = random_next(&machine.random) % (uint64_t)(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static void *run_thread(void *argument)
{
    const struct gpu_thread *self = argument;
    gridDim = self->launch->grid;
    blockDim = self->launch->block;
    blockIdx = index_in(gridDim, self->block);
    threadIdx = index_in(blockDim, self->thread);
    barrier = self->barrier;
    self->launch->kernel->thread(self->launch->args);
    return NULL;
}

static void run_block_in_turn(const struct launch *launch, int64_t block)
{
    int64_t *order = shuffled(volume(launch->block));
    for (int64_t t = 0; t < volume(launch->block); t++)
        run_thread(&(struct gpu_thread){.launch = launch, .block = block, .thread = order[t]});
    free(order);
}

static void run_block_at_once(const struct launch *launch, int64_t block)
{
    const int64_t count = volume(launch->block);
    struct gpu_thread *threads = allocate((size_t)count * sizeof *threads);
    pthread_barrier_t shared;
    pthread_barrier_init(&shared, NULL, (unsigned)count);
    for (int64_t t = 0; t < count; t++) {
        threads[t] =
            (struct gpu_thread){.launch = launch, .block = block, .thread = t, .barrier = &shared};
        REQUIRE(pthread_create(&threads[t].host_thread, NULL, run_thread, &threads[t]) == 0,
                "the host is out of threads");
    }
    for (int64_t t = 0; t < count; t++)
        pthread_join(threads[t].host_thread, NULL);
    pthread_barrier_destroy(&shared);
    free(threads);
}

void run_blocks(const struct host_kernel *kernel, struct launch_shape shape, const void *args,
                int64_t first, int64_t count)
{
    const struct launch launch = {kernel, shape.grid, shape.block, args};
    int64_t *order = shuffled(count);
    for (int64_t b = 0; b < count; b++)
        (kernel->has_barriers ? run_block_at_once : run_block_in_turn)(&launch, first + order[b]);
    free(order);
}

static void run_launch(void *args)
{
    const struct queued_launch *launch = args;
    run_blocks(launch->kernel, launch->shape, launch->args, 0, volume(launch->shape.grid));
}

/* PTX 8 came with CUDA 12, and PTX 9 with CUDA 13. */
static CUresult check_image(const void *image, const char **ptx)
{
    static const unsigned char fatbin_magic[] = {0x50, 0xed, 0x55, 0xba};
    if (memcmp(image, fatbin_magic, sizeof fatbin_magic) == 0) {
        REQUIRE(machine.version / 1000 >= CUDA_VERSION / 1000, "cubins newer than the driver");
        return has_fault(FAULT_NO_CUBIN) || has_fault(FAULT_NO_KERNELS)
                   ? CUDA_ERROR_NO_BINARY_FOR_GPU
                   : CUDA_SUCCESS;
    }
    const char *version = strstr(image, ".version ");
    if (!version)
        return CUDA_ERROR_INVALID_IMAGE;
    *ptx = image;
    return has_fault(FAULT_NO_KERNELS) ||
                   strtol(version + strlen(".version "), NULL, 10) + 4 > machine.version / 1000
               ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION
               : CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    BEGIN(NEEDS_NO_CAPTURE);
    note_synchronisation(__func__);
    const char *ptx = NULL;
    const CUresult result = check_image(image, &ptx);
    if (result == CUDA_SUCCESS) {
        *module = object_create(MODULE, sizeof **module);
        (*module)->ptx = ptx;
    }
    return result;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    BEGIN(NEEDS_NO_CAPTURE);
    note_synchronisation(__func__);
    check_mine(__func__, hmod, MODULE);
    hmod->object.alive = false;
    return CUDA_SUCCESS;
}

static const struct host_kernel *find_kernel(const struct host_kernel *const list[],
                                             const char *name)
{
    while (*list && strcmp((*list)->name, name) != 0)
        list++;
    return *list;
}

/* The PTX says how large nvcc took the kernel's argument to be. */
static bool ptx_agrees(const char *ptx, const struct host_kernel *kernel)
{
    char parameter[128];
    snprintf(parameter, sizeof parameter, " %s_param_0[%zu]", kernel->name, kernel->args_bytes);
    return strstr(ptx, parameter);
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    BEGIN(NEEDS_NO_CAPTURE);
    note_synchronisation(__func__);
    check_mine(__func__, hmod, MODULE);
    const struct host_kernel *kernel = find_kernel(library_kernels, name);
    if (!kernel)
        kernel = find_kernel(test_kernels, name);
    if (!kernel)
        kernel = find_kernel(transport_kernels, name);
    if (!kernel || (hmod->ptx && !ptx_agrees(hmod->ptx, kernel)))
        return CUDA_ERROR_NOT_FOUND;
    *hfunc = object_create(FUNCTION, sizeof **hfunc);
    (*hfunc)->module = hmod;
    (*hfunc)->kernel = kernel;
    return CUDA_SUCCESS;
}

static CUresult queue_launch(const struct host_kernel *kernel, struct launch_shape shape,
                             CUstream stream, const void *args)
{
    REQUIRE(volume(shape.grid) > 0 && shape.grid.x <= INT32_MAX && shape.grid.y <= GRID_YZ_MOST &&
                shape.grid.z <= GRID_YZ_MOST && volume(shape.block) > 0 &&
                volume(shape.block) <= THREADS_MOST && shape.shared_bytes <= SHARED_MOST,
            "%s is launched in an impossible shape", kernel->name);
    REQUIRE(kernel->args_bytes <= ARGS_MOST, "%s has too many arguments", kernel->name);
    if (kernel->queue)
        return kernel->queue(shape, stream, args);

    struct queued_launch launch = {kernel, shape, {0}};
    memcpy(launch.args, args, kernel->args_bytes);
    /* A page for each launch would make a queue fault and trim the heap, which the pace shows. */
    struct work work = {.name = kernel->name,
                        .run = run_launch,
                        .args = &launch,
                        .args_bytes = offsetof(struct queued_launch, args) + kernel->args_bytes};
    kernel->declare(launch.args, work.accesses);
    work.cost = (struct cost){.kind = WORK_KERNEL, .bytes = work_bytes(&work)};
    if (kernel->moved_bytes) {
        const int64_t moved = kernel->moved_bytes(launch.args);
        REQUIRE(moved >= 0, "%s says that it moves a negative number of bytes", kernel->name);
        work.cost.bytes = moved;
    }
    return stream_queue(stream, &work);
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                        unsigned int gridDimZ, unsigned int blockDimX, unsigned int blockDimY,
                        unsigned int blockDimZ, unsigned int sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra)
{
    BEGIN(NEEDS_CONTEXT);
    check_mine(__func__, f, FUNCTION);
    check_alive(__func__, f->module, MODULE);
    REQUIRE(!extra, "%s has unfit arguments", f->kernel->name);
    const struct launch_shape shape = {
        {gridDimX, gridDimY, gridDimZ}, {blockDimX, blockDimY, blockDimZ}, sharedMemBytes};
    return queue_launch(f->kernel, shape, hStream, kernelParams[0]);
}

CUresult cuda_double_launch(const char *name, struct launch_shape shape, CUstream stream,
                            const void *args)
{
    BEGIN(NEEDS_CONTEXT);
    const struct host_kernel *kernel = find_kernel(test_kernels, name);
    return kernel ? queue_launch(kernel, shape, stream, args) : CUDA_ERROR_NOT_FOUND;
}
