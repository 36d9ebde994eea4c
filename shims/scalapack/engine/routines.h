/* Each runs its job and returns true, or returns false on all ranks with nothing touched. */
#ifndef SCALAPACK_ROUTINES_H
#define SCALAPACK_ROUTINES_H

#include "engine/job.h"

bool run_gemm(struct job *job);
bool run_rank_k(struct job *job);

bool run_trsm(struct job *job);
bool run_potrs(struct job *job);
bool run_getrs(struct job *job);

/* These two also solve, if the call has a B. */
bool run_cholesky(struct job *job);
bool run_lu(struct job *job);
bool run_qr(struct job *job);

#endif
