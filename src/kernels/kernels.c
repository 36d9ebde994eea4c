#include "kernels/kernels.h"

#include <inttypes.h>

#ifdef SLUICE_HAVE_CUDA
#define IF_CUDA(body) body
#else
#define IF_CUDA(body) NULL
#endif

const sluice_kernel tile_potrf = {.name = "potrf", .cpu = potrf_cpu, .cuda = IF_CUDA(potrf_cuda)};
const sluice_kernel tile_trsm = {.name = "trsm", .cpu = trsm_cpu, .cuda = IF_CUDA(trsm_cuda)};
const sluice_kernel tile_herk = {.name = "herk", .cpu = herk_cpu, .cuda = IF_CUDA(herk_cuda)};
const sluice_kernel tile_gemm = {.name = "gemm", .cpu = gemm_cpu, .cuda = IF_CUDA(gemm_cuda)};
const sluice_kernel tile_log_diagonal = {.name = "log diagonal", .cpu = log_diagonal_cpu};

sluice_status fail_not_positive_definite(int64_t column)
{
    return sluice_fail(SLUICE_ENOTPD,
                       "the matrix is not positive definite: the factorization broke down at "
                       "column %" PRId64 " (counting from 1)",
                       column);
}
