/* 26 small messages on a GPU: fused, against a launch and a synchronisation for each. */
#include "gpu/hand.h"
#include "support/ours.h"

#include <stdio.h>
#include <string.h>

enum { OURS, SEPARATE, ONE_KERNEL, SIDES };

static sluice_status step_by_a_kernel_each(const struct trial *trial)
{
    for (int message = 0; message < trial->from->messages; message++) {
        hand_launch(trial->context, trial->from, trial->to, message, 1);
        NVIDIA(cuStreamSynchronize, NULL);
    }
    return SLUICE_OK;
}

static void compare(const struct shape *shape, double target, const struct options *options)
{
    if (!strcasestr(shape->name, options->only))
        return;
    struct hand hand;
    struct packing packing;
    hand_create(shape, options->size << 10, &hand);
    check(packing_open(&hand.workload, hand.packer, MESSAGES, &packing));
    for (enum direction way = PACK; way < DIRECTIONS; way++) {
        struct trial trials[SIDES] = {
            packing_trial(&packing, way, "Sluice", step_fused),
            hand_trial(&hand, &packing, way, "a launch and a wait a message",
                       step_by_a_kernel_each),
            hand_trial(&hand, &packing, way, "one hand-written kernel", step_by_one_kernel)};
        struct side sides[SIDES];
        measure_trials(trials, sides, SIDES, GPU_RUN_MICROSECONDS, options->pairs);
        char work[32];
        snprintf(work, sizeof work, "gpu fused %s", direction_names[way]);
        trials_row(work, target, options->judged, &sides[OURS], &sides[SEPARATE]);
        trials_row(work, 0, options->judged, &sides[OURS], &sides[ONE_KERNEL]);
    }
    check(packing_close(&packing, SLUICE_OK));
    hand_destroy(&hand);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the KiB of a message", 16, 2, 15};
    struct options options = options_parse(argc, argv, &defaults);
    if (!hand_open_gpu("gpu fusion", 0))
        return EXIT_UNMEASURED;
    options.judged &= note_gpu("gpu fusion");
    compare(&sparse_shape, 8, &options);
    compare(&dense_shape, 5, &options);
    return 0;
}
