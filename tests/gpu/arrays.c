#include "gpu/arrays.h"

#include "gpu/rig.h"

static struct array_memory on_gpu;

static const struct rig_gpu *last_gpu(void)
{
    return &rig.gpus[rig.gpu_count - 1];
}

static void begin(void)
{
    rig_steady_state(false);
    rig_enter(last_gpu());
}

static void end(void)
{
    rig_leave();
    rig_steady_state(true);
}

static void *create_pinned(const void *content, size_t bytes)
{
    void *array = NULL;
    begin();
    assert_cuda(rig.cu.MemHostAlloc(&array, bytes, CU_MEMHOSTALLOC_PORTABLE));
    end();
    return memcpy(array, content, bytes);
}

static void finish_pinned(void *array, void *content, size_t bytes)
{
    memcpy(content, array, bytes);
    begin();
    assert_cuda(rig.cu.MemFreeHost(array));
    end();
}

/* The content waits just behind the array, in the same allocation. */
static void *create_on_gpu(const void *content, size_t bytes)
{
    CUdeviceptr array = 0;
    begin();
    assert_cuda(rig.cu.MemAlloc(&array, 2 * bytes));
    assert_cuda(rig.cu.MemsetD32Async(array, UINT32_MAX, bytes / 4, on_gpu.stream));
    assert_cuda(rig.cu.MemcpyHtoDAsync(array + bytes, content, bytes, on_gpu.stream));
    assert_cuda(rig.cu.StreamSynchronize(on_gpu.stream));
    rig_delay(on_gpu.stream);
    assert_cuda(rig.cu.MemcpyDtoDAsync(array, array + bytes, bytes, on_gpu.stream));
    end();
    return device_pointer(array);
}

static void finish_on_gpu(void *array, void *content, size_t bytes)
{
    begin();
    assert_cuda(rig.cu.MemcpyDtoHAsync(content, device_address(array), bytes, on_gpu.stream));
    assert_cuda(rig.cu.StreamSynchronize(on_gpu.stream));
    assert_cuda(rig.cu.MemFree(device_address(array)));
    end();
}

const struct array_memory *memory_of(enum home home)
{
    static const struct array_memory pinned = {create_pinned, finish_pinned, NULL};
    on_gpu = (struct array_memory){create_on_gpu, finish_on_gpu,
                                   home == ON_GPU ? last_gpu()->stream : NULL};
    return home == PAGEABLE ? NULL : home == PINNED ? &pinned : &on_gpu;
}
