/* One large message on a GPU, against a plain copy or a hand-written kernel. */
#include "gpu/hand.h"
#include "support/ours.h"

#include <stdio.h>
#include <string.h>

enum { LONG_BLOCK = 128 };

static const struct shape shapes[] = {
    {"indexed", 4, 0, 2},    {"strided", 8, 32, 0},    {"strided", 12, 24, 0},
    {"strided", 64, 128, 0}, {"strided", 128, 256, 0}, {"strided", 4096, 8192, 0},
};

static sluice_status step_by_copy(const struct trial *trial)
{
    NVIDIA(cuMemcpyDtoDAsync, (CUdeviceptr)trial->to->data, (CUdeviceptr)trial->from->data,
           (size_t)trial->from->bytes, NULL);
    NVIDIA(cuStreamSynchronize, NULL);
    return SLUICE_OK;
}

static void compare(const struct shape *shape, const struct options *options)
{
    struct hand hand;
    struct packing packing;
    hand_create(shape, options->size << 10, &hand);
    check(packing_open(&hand.workload, hand.packer, 1, &packing));
    const bool is_long = shape->block_bytes >= LONG_BLOCK;
    const struct trial copy = {"a contiguous copy", step_by_copy, &packing.packed,
                               .to = &packing.copy};
    for (enum direction way = PACK; way < DIRECTIONS; way++) {
        struct trial trials[] = {packing_trial(&packing, way, "Sluice", step_fused),
                                 is_long ? copy
                                         : hand_trial(&hand, &packing, way, "a hand-written kernel",
                                                      step_by_one_kernel)};
        struct side sides[2];
        measure_trials(trials, sides, 2, GPU_RUN_MICROSECONDS, options->pairs);
        char work[32];
        snprintf(work, sizeof work, "gpu large %s", direction_names[way]);
        trials_row(work, is_long ? 0.8 : 0.9, options->judged, &sides[0], &sides[1]);
    }
    check(packing_close(&packing, SLUICE_OK));
    hand_destroy(&hand);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the KiB of the message", 65536, 32, 9};
    struct options options = options_parse(argc, argv, &defaults);
    if (!hand_open_gpu("gpu pack", 0))
        return EXIT_UNMEASURED;
    options.judged &= note_gpu("gpu pack");
    for (int i = 0; i < COUNT_OF(shapes); i++)
        if (strcasestr(shapes[i].name, options.only))
            compare(&shapes[i], &options);
    return 0;
}
