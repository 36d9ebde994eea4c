#include "kernels/cpu/blas.h"

#include "kernels/cpu/element.h"

extern gemm_fn sgemm_, dgemm_, cgemm_, zgemm_;
extern hemm_fn ssymm_, dsymm_, chemm_, zhemm_;
extern herk_fn ssyrk_, dsyrk_, csyrk_, zsyrk_, cherk_, zherk_;
extern trsm_fn strsm_, dtrsm_, ctrsm_, ztrsm_, strmm_, dtrmm_, ctrmm_, ztrmm_;
extern potrf_fn spotrf_, dpotrf_, cpotrf_, zpotrf_;
extern getrf_fn sgetrf_, dgetrf_, cgetrf_, zgetrf_;
extern geqrt2_fn sgeqrt2_, dgeqrt2_, cgeqrt2_, zgeqrt2_;

const struct blas *blas_for(sluice_type type)
{
    static const struct blas table[] = {
        [SLUICE_F32] = {sgemm_, ssymm_, ssyrk_, ssyrk_, strsm_, strmm_, spotrf_, sgetrf_, sgeqrt2_},
        [SLUICE_F64] = {dgemm_, dsymm_, dsyrk_, dsyrk_, dtrsm_, dtrmm_, dpotrf_, dgetrf_, dgeqrt2_},
        [SLUICE_C64] = {cgemm_, chemm_, cherk_, csyrk_, ctrsm_, ctrmm_, cpotrf_, cgetrf_, cgeqrt2_},
        [SLUICE_C128] = {zgemm_, zhemm_, zherk_, zsyrk_, ztrsm_, ztrmm_, zpotrf_, zgetrf_,
                         zgeqrt2_},
    };
    return &table[type];
}

union scalar scalar_for(sluice_type type, double complex value)
{
    return type_is_single(type) ? (union scalar){.in_single = (float complex)value}
                                : (union scalar){.in_double = value};
}
