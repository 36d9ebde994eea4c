/* quick: mpicc $FLAGS -fsyntax-only THIS */
#include "../context.h"

#include <mpi.h>

/* These need a GPU, so they are only compiled. tests/gpu runs the same calls. */
#include "gpus/kernels-without-the-cuda-runtime-2.definitions"
#include "gpus/kernels-without-the-cuda-runtime.definitions"

sluice_status launch(sluice_flow *flow, sluice_task *task, sluice_status status, int arguments)
{
    const char *cubins = app_kernels_cubins, *ptx = app_kernels_ptx;
    const int64_t blocks = 1;
    sluice_module *module;
#include "gpus/kernels-without-the-cuda-runtime.statements"
}

void pack(double *grid, sluice_layout *faces[], int bytes[], int peers[], MPI_Comm comm,
          void *stream)
{
    sluice_packer *packer;
    sluice_ticket tickets[26];
    MPI_Request sends[26];
    void *buffers[26];
#include "gpus/packing.statements"
}
