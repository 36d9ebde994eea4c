#include "kernels/cpu/cpu.h"

const struct engine cpu_engine = {.gemm = cpu_gemm,
                                  .hemm = cpu_hemm,
                                  .herk = cpu_herk,
                                  .syrk = cpu_syrk,
                                  .trsm = cpu_trsm,
                                  .trmm = cpu_trmm,
                                  .add = cpu_add,
                                  .set = cpu_set,
                                  .potrf = cpu_potrf,
                                  .getrf = cpu_getrf,
                                  .geqrt = cpu_geqrt,
                                  .swap_rows = cpu_swap_rows,
                                  .copy_rows = cpu_copy_rows};
