#include "kernels/cpu/blas.h"

extern gemm_fn sgemm_, dgemm_, cgemm_, zgemm_;
extern herk_fn ssyrk_, dsyrk_, cherk_, zherk_;
extern trsm_fn strsm_, dtrsm_, ctrsm_, ztrsm_;
extern potrf_fn spotrf_, dpotrf_, cpotrf_, zpotrf_;

const struct blas *blas_for(sluice_type type)
{
    static const float singles[][2] = {{1, 0}, {-1, 0}};
    static const double doubles[][2] = {{1, 0}, {-1, 0}};
    static const struct blas table[] = {
        [SLUICE_F32] = {sgemm_, ssyrk_, strsm_, spotrf_, singles[0], singles[1]},
        [SLUICE_F64] = {dgemm_, dsyrk_, dtrsm_, dpotrf_, doubles[0], doubles[1]},
        [SLUICE_C64] = {cgemm_, cherk_, ctrsm_, cpotrf_, singles[0], singles[1]},
        [SLUICE_C128] = {zgemm_, zherk_, ztrsm_, zpotrf_, doubles[0], doubles[1]},
    };
    return &table[type];
}
