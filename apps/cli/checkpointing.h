/* --checkpoint: its options, and the signals that ask for a save. */
#ifndef SLUICE_CLI_CHECKPOINTING_H
#define SLUICE_CLI_CHECKPOINTING_H

#include "command.h"

#define CHECKPOINT_OPTIONS (OPTION_BIT(OPTION_CHECKPOINT) | OPTION_BIT(OPTION_CHECKPOINT_EVERY))

#define CHECKPOINT_HELP                                                                            \
    "With --checkpoint, the work is saved at intervals, on SIGUSR1, and on SIGTERM,\n"             \
    "which then stops it. The same command goes on from there, on any number of\n"                 \
    "ranks. Success removes the checkpoint.\n\n"

sluice_status checkpointing_prepare(const struct arguments *arguments, struct request *request);

/* Collective. `input` names the problem. `*out` is NULL unless rank 0 was given a folder. */
sluice_status checkpointing_start(struct session *session, const struct request *request,
                                  const char *input, sluice_checkpoint **out);

/* Once the results are out, or have failed. It passes `status` on. */
sluice_status checkpointing_end(struct session *session, sluice_checkpoint *checkpoint,
                                sluice_status status);

#endif
