/* Trials in which every rank of MPI_COMM_WORLD sends and receives MESSAGES messages. */
#ifndef WORKLOADS_EXCHANGE_H
#define WORKLOADS_EXCHANGE_H

#include "workloads/datatype.h"
#include "workloads/trial.h"

#include <sluice/mpi.h>

/* The calls of a plain exchange, which a benchmark may take from a shim or from beneath it. */
struct mpi_calls {
    __typeof__(MPI_Irecv) *Irecv;
    __typeof__(MPI_Isend) *Isend;
    __typeof__(MPI_Waitall) *Waitall;
};

extern const struct mpi_calls linked_mpi;

struct exchange {
    struct team team;
    struct site sent, received;
    MPI_Datatype type;
    sluice_halo *halo;
};

/* Collective. Close it after a failure too, unless that ends the job. */
sluice_status exchange_open(const struct workload *workload, sluice_packer *packer,
                            struct exchange *out);
void exchange_close(struct exchange *exchange);

/* Its context is the exchange. */
struct trial exchange_trial(const struct exchange *exchange, const char *name, trial_step *step);

/* By the sluice_halo, and by linked_mpi with the datatype. */
trial_step step_by_halo, step_by_mpi;

/* One exchange of messages that lie `pitch` apart, and are each `count` of `type`. */
void exchange_plainly(const struct mpi_calls *mpi, const struct team *team, const char *sent,
                      char *received, int64_t pitch, int count, MPI_Datatype type);

/* One exchange of the sites' messages, as the datatype. */
void exchange_typed(const struct mpi_calls *mpi, const struct exchange *exchange);

/*
 * Collective. The ranks of a node take its GPUs in turn, and make them current, as a CUDA-aware MPI
 * needs. Returns -1 unless all ranks have one.
 */
int exchange_choose_gpu(void);

#endif
