/* Two arrays on the host and two on the CUDA double, for programs that know nothing of Sluice. */
#ifndef SLUICE_TESTS_SHIM_COLLECTIVES_RIG_H
#define SLUICE_TESTS_SHIM_COLLECTIVES_RIG_H

#include "support/test.h"

#include <mpi.h>
#include <stdbool.h>

#define assert_mpi(call) require((call) == MPI_SUCCESS, "%s failed", #call)

enum { ARENA_INTS = 1024 };
enum place { HOST, GPU };
enum role { SENT, RECEIVED };

extern struct rig {
    int rank, ranks;
    bool has_gpu; /* if not, what is asked for on the GPU is on the host */
} rig;

/* Start MPI, and the double if `uses_gpu` and this build has it. */
void rig_start(bool uses_gpu);

/* The middle of an array, so that offsets may be negative. */
int *arena(enum place place, enum role role);

/* Every int of every rank, role and round differs. `i` counts from the middle. */
int arena_value(int rank, enum role role, int round, int i);
void arena_fill(enum place place, enum role role, int round);

/* Fill the ints from `first` on as in round 0. */
void arena_refill_from(enum place place, enum role role, int first);

struct snapshot {
    int values[ARENA_INTS];
};
struct snapshot arena_read(enum place place, enum role role);
struct snapshot arena_filled(enum role role, int round);

static inline int *middle(struct snapshot *snapshot)
{
    return snapshot->values + ARENA_INTS / 2;
}

/* Gaps count too. */
void assert_arena(enum place place, enum role role, const struct snapshot *expected,
                  const char *what);

/* Three blocks of two ints, with a gap of one between them. */
MPI_Datatype make_vector(void);

/* Fused or not; 0 without the double. */
int64_t gpu_launches(void);

/* The call must fail, and say so on stderr in its own name. */
#define assert_refused(name, ...)                                                                  \
    do {                                                                                           \
        begin_listening();                                                                         \
        assert_heard(name(__VA_ARGS__), "sluice: " #name ": ");                                    \
    } while (0)
void begin_listening(void);
void assert_heard(int code, const char *text);

#endif
