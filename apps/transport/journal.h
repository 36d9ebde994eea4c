/*
 * Checkpoints of the solver. It branches only on the sums that it reads, so a checkpoint holds
 * those beside the fluxes. A later run takes the same branches on the recorded sums, submitting
 * nothing, and so finds its way back into any nest of iterations. Each time step starts a new
 * record.
 *
 * A solver without a checkpoint has no journal, and then these calls do nothing.
 */
#ifndef TRANSPORT_JOURNAL_H
#define TRANSPORT_JOURNAL_H

#include "state.h"

/* How the work is cut. The saved tiles follow it, so it stays. */
struct cutting {
    int64_t domains, in_domain[AXES], batches, slots;
};

/* All that a time step needs to know of those before it. */
struct milestone {
    int64_t step; /* 0 before the second */
    double released;
    struct outcome outcome;
};

/* Before the work is cut. It fails the flow if it fails. */
void journal_open(struct solver *solver);
void journal_close(struct solver *solver);

/* Of the run that is resumed, or NULL. */
const struct cutting *journal_cutting(const struct solver *solver);
const struct milestone *journal_milestone(const struct solver *solver);

/* While it does, nothing may be submitted, and sums come from journal_recall(). */
bool journal_replays(const struct solver *solver);
sluice_status journal_recall(const struct solver *solver, int count, double sums[]);
void journal_record(const struct solver *solver, int count, const double sums[]);

void journal_begin_step(const struct solver *solver, const struct milestone *milestone);

/* Between two iterations, of whose history the first `places` are in use. A replay ends here. */
sluice_status journal_mark(const struct solver *solver, int places);

/* For a replay that has gone another way than the run that it repeats. */
sluice_status journal_fail(const struct solver *solver);

#endif
