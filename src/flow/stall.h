/* What a rank is waiting for, in words that any thread may ask for. */
#ifndef SLUICE_FLOW_STALL_H
#define SLUICE_FLOW_STALL_H

#include "base/status.h"
#include "flow/roll_call.h"

enum { PHRASE_CAPACITY = 256 };

struct stall {
    struct spinlock lock;          /* also keeps the names of running kernels alive */
    char waiting[PHRASE_CAPACITY]; /* as the submitting thread said when it was last idle */
    uint64_t steps_when_said;
    uint64_t waits;

    /* The asking thread's own. */
    bool has_looked;
    uint64_t steps_seen;
    double seen_since, patience;
    char report[MESSAGE_CAPACITY];
};

/* For a count of finished work that one thread at a time adds to. */
static inline void count_step(_Atomic uint64_t *steps)
{
    atomic_store_explicit(steps, atomic_load_explicit(steps, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

struct call_text {
    char text[64];
};

/* The call of the latest meeting, such as "sluice_wait". */
struct call_text call_text(const struct roll_call *roll);

/* On the submitting thread: what it needs of other ranks, to follow "rank 3". It may be empty. */
void describe_wait(sluice_flow *flow, bool awaits_meeting, char text[PHRASE_CAPACITY]);
/* Keep that for a report. */
void stall_note_wait(sluice_flow *flow, const struct op *awaited);
/* With nothing in flight, before the program may free its kernels. */
void stall_end(struct stall *stall);

#endif
