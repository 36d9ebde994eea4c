#include "gpu/hand.h"

#include "support/ours.h"
#include "workloads/families.h"

#include <stdio.h>
#include <string.h>

extern const char hand_kernels_cubins[], hand_kernels_ptx[];

enum { THREADS = 256, WIDEST_WORD = 16, FLOAT_BYTES = sizeof(float) };
enum { ROWS, ROW_FLOATS, STRIDE_FLOATS }; /* the sizes of the family `rows` */

const struct shape sparse_shape = {"sparse", FLOAT_BYTES, 0, 28};
const struct shape dense_shape = {"dense", 1024, 16384, 0};

static int current_gpu;
static CUmodule module;

static void define_rows(struct workload *w)
{
    w->blocks = w->sizes[ROWS];
    w->array_bytes = w->blocks * w->sizes[STRIDE_FLOATS] * FLOAT_BYTES;
    const int number = workload_add(w, (struct step){.kind = STEP_FLOAT});
    workload_add(w, (struct step){STEP_VECTOR, number, w->sizes[ROWS], w->sizes[ROW_FLOATS],
                                  .stride = w->sizes[STRIDE_FLOATS]});
}

static void pack_rows(const struct workload *w, char *items, char *packed)
{
    const size_t bytes = (size_t)w->sizes[ROW_FLOATS] * FLOAT_BYTES;
    for (int64_t i = 0; i < w->blocks; i++, packed += bytes)
        memcpy(packed, items + i * w->sizes[STRIDE_FLOATS] * FLOAT_BYTES, bytes);
}

static void unpack_rows(const struct workload *w, char *items, char *packed)
{
    const size_t bytes = (size_t)w->sizes[ROW_FLOATS] * FLOAT_BYTES;
    for (int64_t i = 0; i < w->blocks; i++, packed += bytes)
        memcpy(items + i * w->sizes[STRIDE_FLOATS] * FLOAT_BYTES, packed, bytes);
}

static const struct loops rows_loops = {pack_rows, unpack_rows};
static const struct family rows = {.name = "rows", .define = define_rows, .loops = &rows_loops};

bool hand_open_gpu(const char *benchmark, int gpu)
{
    const char *missing = gpu < 0 ? "a rank has no GPU" : nvidia_open_driver(gpu);
    if (missing) {
        table_note("%s: unmeasured: %s", benchmark, missing);
        return false;
    }
    current_gpu = gpu;
    int driver = 0;
    NVIDIA(cuDriverGetVersion, &driver);
    if (driver / 1000 < CUDA_VERSION / 1000 ||
        nvidia.cuModuleLoadData(&module, hand_kernels_cubins) != CUDA_SUCCESS)
        NVIDIA(cuModuleLoadData, &module, hand_kernels_ptx);
    return true;
}

static const int *upload_list(const int *list, int count)
{
    CUdeviceptr copy = 0;
    NVIDIA(cuMemAlloc, &copy, (size_t)count * sizeof *list);
    NVIDIA(cuMemcpyHtoDAsync, copy, list, (size_t)count * sizeof *list, NULL);
    NVIDIA(cuStreamSynchronize, NULL);
    return (const int *)copy;
}

void hand_create(const struct shape *shape, int64_t bytes, struct hand *out)
{
    const int count = (int)((bytes + shape->block_bytes - 1) / shape->block_bytes);
    const int strided[MOST_SIZES] = {count, shape->block_bytes / FLOAT_BYTES,
                                     shape->stride / FLOAT_BYTES};
    const int listed[MOST_SIZES] = {count * shape->spread, count};
    struct workload *workload = &out->workload;
    check(shape->stride ? workload_create(&rows, strided, workload)
                        : workload_create(&specfem_oc, listed, workload));
    snprintf(workload->name, sizeof workload->name, "%s", shape->name);
    check(sluice_packer_create(current_gpu, &out->packer));

    int word = WIDEST_WORD;
    while (shape->block_bytes % word || shape->stride % word)
        word /= 2;
    char name[32];
    snprintf(name, sizeof name, "move_rows_%d", word);
    NVIDIA(cuModuleGetFunction, &out->kernel, module, name);
    out->args =
        (struct rows_args){.list = shape->stride ? NULL : upload_list(workload->lists[0], count),
                           .pitch = workload->pitch / word,
                           .rows = (uint32_t)count,
                           .width = (uint32_t)(shape->block_bytes / word),
                           .stride = (uint32_t)(shape->stride / word),
                           .word_bytes = word};
}

void hand_destroy(struct hand *hand)
{
    if (hand->args.list)
        NVIDIA(cuMemFree, (CUdeviceptr)hand->args.list);
    sluice_packer_destroy(hand->packer);
    workload_destroy(&hand->workload);
}

void hand_launch(const struct hand *hand, const struct site *from, const struct site *to, int first,
                 int count)
{
    struct rows_args args = hand->args;
    args.unpacks = to->form == IN_ARRAY;
    args.array = site_message(args.unpacks ? to : from, first);
    args.packed = site_message(args.unpacks ? from : to, first);
    args.messages = count;
    NVIDIA(cuLaunchKernel, hand->kernel, (args.rows * args.width + THREADS - 1) / THREADS,
           (unsigned)count, 1, THREADS, 1, 1, 0, NULL, (void *[]){&args}, NULL);
}

struct trial hand_trial(const struct hand *hand, const struct packing *packing,
                        enum direction direction, const char *name, trial_step *step)
{
    struct trial trial = packing_trial(packing, direction, name, step);
    trial.context = hand;
    return trial;
}

sluice_status step_by_one_kernel(const struct trial *trial)
{
    hand_launch(trial->context, trial->from, trial->to, 0, trial->from->messages);
    NVIDIA(cuStreamSynchronize, NULL);
    return SLUICE_OK;
}
