/*
 * What every call of the shim needs: its definition, the job's settings, the lock, the report and
 * refusals.
 *
 * The shim acts between MPI_Init and MPI_Finalize, only on the calling thread and inside the call.
 * It passes everything through in a program that uses only MPI-4's sessions, and where MPI's packed
 * form is not this machine's bytes, as in a heterogeneous job.
 */
#ifndef SHIM_SHIM_H
#define SHIM_SHIM_H

#include "real.h"

#include <sluice/status.h>
#include <stddef.h>
#include <stdint.h>

enum host_packing { PACK_AUTO, PACK_ALWAYS, PACK_NEVER };

struct shim {
    /* Only MPI_Init and MPI_Finalize change these. */
    bool is_active;
    bool is_threaded;               /* MPI_THREAD_MULTIPLE */
    bool is_cuda_aware;             /* MPI's own word, or SLUICE_MPI_CUDA */
    bool defers;                    /* SLUICE_MPI_DEFER */
    bool reports;                   /* SLUICE_REPORT */
    enum host_packing host_packing; /* SLUICE_MPI_PACK */
    MPI_Comm quiet_comm;            /* this process alone; it returns its errors */

    /* The fast paths read these without the lock. */
    atomic_int deferred; /* sends that MPI has not seen yet */
    atomic_int handles;  /* requests of ours that the program holds */
    atomic_int orphans;  /* those that it freed before they finished */
    atomic_int callers;  /* threads inside the shim, counted only if it is threaded */
};
extern struct shim shim;

/*
 * One lock guards all that the shim shares. It nests, and is a mutex only under
 * MPI_THREAD_MULTIPLE. Never hold it across a call that blocks. All services take it themselves.
 */
extern _Thread_local int shim_lock_depth __attribute__((tls_model("initial-exec")));
void shim_lock(void);
void shim_unlock(void);

/* Between two rounds of a wait, so that other threads get the lock. */
void shim_pause(void);

/* A routine's line in the report. What it neither took nor refused, it forwarded. */
struct call {
    const char *name;
    atomic_llong uses, taken, refused, bytes;
    struct call *next;
};

void report_use(struct call *call);
void report_write(void);

/* Once for each call whose data or requests the shim handled, with the bytes that it packs. */
static inline void shim_took(struct call *call, int64_t bytes)
{
    if (shim.reports) {
        call->taken++;
        call->bytes += bytes;
    }
}

/* Write "sluice: MPI_Put: WHY" on stderr, and return an MPI error code. */
int shim_complain(struct call *call, const char *why);

/* Complain, and call the communicator's error handler. `why` may be sluice_error_message(). */
int shim_refuse(struct call *call, MPI_Comm comm, const char *why);

/* MPI_SUCCESS for SLUICE_OK; otherwise refuse, with the cause of the failure. */
int shim_check(struct call *call, MPI_Comm comm, sluice_status status);

/* MPICH adds details to its codes. */
static inline int error_class(int code)
{
    int class = MPI_SUCCESS;
    if (code)
        REAL(Error_class)(code, &class);
    return class;
}

static inline int rank_in(MPI_Comm comm)
{
    int rank = 0;
    REAL(Comm_rank)(comm, &rank);
    return rank;
}

/* For a job that cannot begin: there is no error handler yet, and few programs check MPI_Init. */
_Noreturn void shim_exit(const char *format, ...) SLUICE_PRINTF(1, 2);

void orphans_settle(void);

/* MPI may call its own entry points. If it does so under our lock, they pass through. */
static inline bool shim_enter(struct call *call)
{
    if (!shim.is_active || shim_lock_depth)
        return false;
    if (shim.is_threaded)
        shim.callers++;
    if (shim.reports)
        report_use(call);
    return true;
}

/* Any call may be the one that tells the program that a receive which it freed has arrived. */
static inline int shim_leave(int code)
{
    if (shim.orphans)
        orphans_settle();
    if (shim.is_threaded)
        shim.callers--;
    return code;
}

/* Handles are small numbers in MPICH and addresses in Open MPI. */
static inline size_t hash_handle(uintptr_t handle, int bits)
{
    return (handle * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - bits);
}

#define SHIM_LIST(...) __VA_ARGS__

/* Follow it with the body of MPI_<name>, which is PMPI_<name> too. */
#define SHIM_EXPORT(name, parameters)                                                              \
    SLUICE_API __typeof__(PMPI_##name) PMPI_##name __attribute__((alias("MPI_" #name)));           \
    SLUICE_API int MPI_##name parameters

/*
 * Define MPI_<name> and PMPI_<name>. The body that follows sees the parameters, and `call`:
 *
 *     SHIM_CALL(Barrier, (MPI_Comm comm), (comm))
 *     {
 *         deferred_flush();
 *         return REAL(Barrier)(comm);
 *     }
 */
#define SHIM_CALL(name, parameters, arguments)                                                     \
    static inline int shim_##name(struct call *call, SHIM_LIST parameters);                        \
    SHIM_EXPORT(name, parameters)                                                                  \
    {                                                                                              \
        static struct call call = {"MPI_" #name, 0, 0, 0, 0, NULL};                                \
        if (!shim_enter(&call))                                                                    \
            return REAL(name)(SHIM_LIST arguments);                                                \
        return shim_leave(shim_##name(&call, SHIM_LIST arguments));                                \
    }                                                                                              \
    static inline int shim_##name(struct call *call __attribute__((unused)), SHIM_LIST parameters)

#endif
