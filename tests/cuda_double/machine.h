/* The state of the doubled driver. One lock guards all of it, and work runs under that lock. */
#ifndef SLUICE_TESTS_CUDA_DOUBLE_MACHINE_H
#define SLUICE_TESTS_CUDA_DOUBLE_MACHINE_H

#include "cuda_double/control.h"
#include "cuda_double/work.h"

#include <sys/types.h>

enum { MOST_GPUS = 32, MOST_ROUTINES = 64, MOST_KERNELS = 256 };

/* Every handle points to one. They are never freed, so that a stale handle is recognised. */
struct object {
    enum object_kind { STREAM, EVENT, MODULE, FUNCTION, LIBRARY_HANDLE } kind;
    bool alive;
    CUcontext context;
    struct object *next;
};

struct CUctx_st {
    int index, retains;
    int64_t bytes_used;
    uint32_t peers; /* a bit for each GPU that this one may access */
    CUstream default_stream;
    const char *routines[MOST_ROUTINES]; /* of the libraries, loaded by their first use */
    int kernel_count;
    struct library_kernel {
        const char *routine;
        double flops;
    } kernels[MOST_KERNELS];
};

struct machine {
    int gpus, version;
    int64_t memory;
    unsigned faults;
    uint64_t random;
    struct pace {
        bool on, clock_is_stopped;
        int64_t gflops, link_gbs, kernel_gbs;
        int64_t stopped_time;
    } pace;

    pid_t initialised_by;
    int64_t crash_at;                    /* a count of operations, or negative */
    int64_t starved_from, starved_until; /* counts of launches */
    bool crashed, steady_state;
    struct cuda_double_counts counts;
    struct CUctx_st contexts[MOST_GPUS];
};

extern struct machine machine;

static inline bool has_fault(enum fault fault)
{
    return machine.faults >> fault & 1U;
}

/* machine.c */

int machine_lock(void);
void machine_unlock(const int *unused);
#define LOCK() const int lock_ __attribute__((cleanup(machine_unlock), unused)) = machine_lock()

/* What a call needs. Each includes those before it. */
enum needs { NEEDS_INIT, NEEDS_HEALTH, NEEDS_CONTEXT, NEEDS_NO_CAPTURE };

CUresult check_call(const char *call, enum needs needs);

/* Begins a call: takes the lock until it returns, and returns if the driver would refuse. */
#define BEGIN(needs)                                                                               \
    LOCK();                                                                                        \
    const CUresult refusal_ = check_call(__func__, needs);                                         \
    if (refusal_)                                                                                  \
    return refusal_

void note_synchronisation(const char *call);

/* Zeroed memory, or a violation. */
void *allocate(size_t bytes);
/* `bytes` is the size of a struct that starts with a `struct object`. */
void *object_create(enum object_kind kind, size_t bytes);
void check_alive(const char *call, const void *handle, enum object_kind kind);
/* As check_alive(), and it must belong to the current context. */
void check_mine(const char *call, const void *handle, enum object_kind kind);
/* Returns the kind of one that was still alive, or NULL. */
const char *objects_destroy_all(CUcontext context);

/* contexts.c */

CUcontext current_context(void);
bool capture_mode_is_relaxed(void);
int64_t max_pitch(void);
/* Returns what was still alive in it, or NULL. */
const char *context_reset(CUcontext context);

/* memory.c */

struct allocation;

/* The bytes that one access of queued work touches. */
struct region {
    const struct allocation *allocation; /* NULL for pageable memory */
    const char *start;
    int64_t pitch, width, height;
    enum access_mode mode;
};

/* Checks the access, and replaces its address with one that the CPU can use. */
struct region memory_resolve(const char *call, const struct access *access);

enum { WINDOW_BYTES = 4096 };

/* Device addresses, and what to add to reach their bytes from the CPU. */
struct window {
    uint64_t start, end, shift;
};

/* Checks an access of a running kernel. Returns the part of its allocation around it. */
struct window memory_window(const char *call, CUcontext context, uint64_t address, int64_t bytes);

bool memory_is_on(CUdeviceptr address, CUcontext context);
/* Returns whether there was any. */
bool memory_free_all(CUcontext context);

/* model.c */

/* In nanoseconds. */
int64_t model_duration(const struct cost *cost);

/* paced.c */

/* Do all that the modelled GPUs have done by now. It comes before a queue is read or grows. */
void paced_catch_up(void);

/* streams.c */

/* The stream must belong to the current context. */
CUresult stream_queue(CUstream stream, const struct work *work);
/* The name of queued work that uses the allocation, or NULL. */
const char *streams_use(const struct allocation *allocation);
/* Forget the work queued in `context`, or with NULL in every context. */
void streams_abandon(CUcontext context);

#endif
