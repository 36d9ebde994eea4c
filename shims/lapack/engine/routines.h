/* The routines, each for all precisions. None is called with an empty result. */
#ifndef SLUICE_SHIM_ROUTINES_H
#define SLUICE_SHIM_ROUTINES_H

#include "job.h"

job_routine run_gemm, run_rank_update, run_trsm;
job_routine run_potrf, run_potrs, run_posv;
job_routine run_getrf, run_getrs, run_gesv;
job_routine run_potri, run_getri;
job_routine run_geqrf, run_gels;
job_routine run_mixed;

/* Factor A, the call's, and set `info`. If that is 0 and X is not NULL, solve in its place. */
sluice_status cholesky_system(struct job *job, sluice_data *A, sluice_data *X);
sluice_status lu_system(struct job *job, sluice_data *A, sluice_data *X);

/* Put the pivots of the job's factors into `ipiv`. */
sluice_status lu_give_pivots(struct job *job, int count);

#endif
