/* The marks of a program with its own data. */
#include "base/status.h"
#include "checkpoint/checkpoint.h"

#include <stdlib.h>
#include <string.h>

typedef sluice_status cut_action(sluice_checkpoint *checkpoint, const struct cut *cut);

static const char *fault_of(const sluice_checkpoint *checkpoint, sluice_data *const matrices[],
                            int count)
{
    if (count < 0 || (count && !matrices))
        return "the count of matrices is negative, or their list is NULL";
    for (int at = 0; at < count; at++)
        if (!matrix_of(matrices[at]) || matrices[at]->flow != checkpoint->flow)
            return "the list holds something that is no matrix of this flow";
    return NULL;
}

static sluice_status refuse(const sluice_checkpoint *checkpoint, const char *caller,
                            const char *fault)
{
    return flow_agree(checkpoint->flow, sluice_fail(SLUICE_EINVAL, "%s: %s", caller, fault));
}

/* `cut` lacks only its matrices. */
static sluice_status act_on(sluice_checkpoint *checkpoint, sluice_data *const matrices[],
                            struct cut cut, cut_action *action)
{
    struct kept *kept = calloc((size_t)cut.count + 1, sizeof *kept);
    sluice_status status =
        flow_agree(checkpoint->flow, kept ? SLUICE_OK : fail_memory("a checkpoint's matrices"));
    if (!status && kept) {
        for (int at = 0; at < cut.count; at++)
            kept[at] = (struct kept){.data = matrices[at], .part = matrices[at]->part};
        cut.matrices = kept;
        status = action(checkpoint, &cut);
    }
    free(kept);
    return status;
}

sluice_status sluice_checkpoint_restore(sluice_checkpoint *checkpoint,
                                        sluice_data *const matrices[], int count, void *state,
                                        size_t state_bytes)
{
    if (!checkpoint)
        return SLUICE_OK;
    const char *fault = fault_of(checkpoint, matrices, count);
    if (fault)
        return refuse(checkpoint, "sluice_checkpoint_restore", fault);
    const sluice_checkpoint_info saved = checkpoint->info;
    if (!saved.can_resume)
        return sluice_wait(checkpoint->flow);
    if (state && state_bytes != saved.state_bytes)
        flow_keep_failing(checkpoint->flow,
                          folder_refuse(&checkpoint->folder,
                                        "is from another input: its state has %zu bytes, not %zu",
                                        saved.state_bytes, state_bytes));

    const sluice_status status =
        act_on(checkpoint, matrices, (struct cut){.count = count}, checkpoint_restore);
    if (!status && state)
        memcpy(state, saved.state, state_bytes);
    return status;
}

sluice_status sluice_checkpoint_mark(sluice_checkpoint *checkpoint, sluice_data *const matrices[],
                                     int count, const void *state, size_t state_bytes)
{
    static const char caller[] = "sluice_checkpoint_mark";
    if (!checkpoint)
        return SLUICE_OK;
    const char *fault = fault_of(checkpoint, matrices, count);
    if (checkpoint->info.can_resume)
        fault = "the folder holds an earlier run's work, which must be restored first";
    if (fault)
        return refuse(checkpoint, caller, fault);
    /* The other ranks learn of it when they vote. */
    if (sluice_flow_rank(checkpoint->flow) == 0 &&
        (state_bytes > MOST_STATE_BYTES || (state_bytes && !state)))
        sluice_flow_fail(checkpoint->flow, SLUICE_EINVAL,
                         "%s: the state is NULL, or has more than 1 GiB", caller);

    bool is_due = false;
    const sluice_status status = checkpoint_poll(checkpoint, false, &is_due);
    if (status || !is_due)
        return status;
    const struct cut cut = {.count = count, .state = state, .state_bytes = state_bytes};
    return act_on(checkpoint, matrices, cut, checkpoint_save);
}
