/*
 * Smooths a periodic plate that is spread over the ranks' GPUs. The halo travels while a kernel
 * works on the inner cells, and all is ordered by the program's own stream. It needs no flow.
 *
 *     nvcc -ccbin mpicxx main.c smooth_gpu.cu $(pkg-config --cflags --libs sluice-mpi)
 *     mpirun -n 4 ./a.out
 */
#include "smooth.h"

#include <cuda_runtime_api.h>
#include <sluice/mpi.h>
#include <sluice/packer.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 4, EDGES = 4, CELL_BYTES = SIDE * SIDE * sizeof(double) };

/* The ranks, as a periodic grid. */
static MPI_Comm grid;
static int rank, grid_sizes[2], place[2];

static void give_up(const char *cause)
{
    fprintf(stderr, "%s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void check(sluice_status status)
{
    if (status)
        give_up(sluice_error_message());
}

static void check_cuda(cudaError_t error)
{
    if (error)
        give_up(cudaGetErrorString(error));
}

/* A cell of the whole plate after some steps. Quarters of small whole numbers are exact. */
static double exact(int x, int y, int steps)
{
    if (steps > 0)
        return (exact(x - 1, y, steps - 1) + exact(x + 1, y, steps - 1) +
                exact(x, y - 1, steps - 1) + exact(x, y + 1, steps - 1)) /
               4;
    x = (x + SIDE * grid_sizes[0]) % (SIDE * grid_sizes[0]);
    y = (y + SIDE * grid_sizes[1]) % (SIDE * grid_sizes[1]);
    return (7 * x + 3 * y) % 101 * ((x + 5 * y) % 13);
}

static double exact_in_patch(int cell, int steps)
{
    return exact(SIDE * place[0] + cell % SIDE, SIDE * place[1] + cell / SIDE, steps);
}

/* Cells of a patch, from its corner. */
static sluice_layout *rectangle(int64_t width, int64_t height)
{
    sluice_layout *cell = NULL;
    sluice_layout *cells = NULL;
    check(sluice_layout_bytes(sizeof(double), &cell));
    check(sluice_layout_strided(height, width, FRAMED * sizeof(double), cell, &cells));
    sluice_layout_destroy(cell);
    return cells;
}

/* Each edge goes to the frame of the neighbour beyond it. A tag says which way it travels. */
static sluice_halo *make_halo(double *patch)
{
    sluice_layout *lines[] = {rectangle(1, SIDE), rectangle(SIDE, 1)};
    sluice_message sends[EDGES];
    sluice_message receives[EDGES];
    for (int way = 0; way < EDGES; way++) {
        const int axis = way / 2;
        const bool goes_up = way % 2;
        const int across = axis ? FRAMED : 1;
        double *line = patch + (axis ? 1 : FRAMED);
        int from = 0;
        int to = 0;
        MPI_Cart_shift(grid, axis, goes_up ? 1 : -1, &from, &to);
        double *edge = line + across * (goes_up ? SIDE : 1);
        double *frame = line + across * (goes_up ? 0 : SIDE + 1);
        sends[way] = (sluice_message){sluice_items_at(edge, 1, lines[axis]), to, way};
        receives[way] = (sluice_message){sluice_items_at(frame, 1, lines[axis]), from, way};
    }
    sluice_halo *halo = NULL;
    check(sluice_halo_create(grid, sends, EDGES, receives, EDGES, &halo));
    sluice_layout_destroy(lines[0]);
    sluice_layout_destroy(lines[1]);
    return halo;
}

static void run_steps(double *const patches[2], cudaStream_t stream)
{
    sluice_halo *halos[] = {make_halo(patches[0]), make_halo(patches[1])};
    for (int step = 0; step < STEPS; step++) {
        double *from = patches[step % 2];
        double *to = patches[1 - step % 2];
        check(sluice_halo_start(halos[step % 2], stream));
        smooth_launch((struct smoothing){from, to, .at_rim = false}, stream);
        check(sluice_halo_wait(halos[step % 2]));
        smooth_launch((struct smoothing){from, to, .at_rim = true}, stream);
        check_cuda(cudaGetLastError());
    }
    sluice_halo_destroy(halos[0]);
    sluice_halo_destroy(halos[1]);
}

/* A packer puts the cells inside their frame, and fetches them back. Returns the wrong ones. */
static int simulate(int gpu, double *const patches[2], cudaStream_t stream)
{
    sluice_packer *packer = NULL;
    void *pinned = NULL;
    check(sluice_packer_create(gpu, &packer));
    check(sluice_packer_borrow(packer, SLUICE_PINNED, CELL_BYTES, &pinned));
    double *cells = pinned;
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        cells[cell] = exact_in_patch(cell, 0);

    sluice_layout *inside = rectangle(SIDE, SIDE);
    const sluice_items first = sluice_items_at(patches[0] + FRAMED + 1, 1, inside);
    const sluice_items last = sluice_items_at(patches[STEPS % 2] + FRAMED + 1, 1, inside);
    sluice_ticket ticket = 0;
    check(sluice_packer_unpack(packer, first, 0, CELL_BYTES, cells, stream, NULL));
    check(sluice_packer_flush(packer));
    run_steps(patches, stream);
    check(sluice_packer_pack(packer, last, 0, CELL_BYTES, cells, stream, &ticket));
    check(sluice_packer_wait(packer, ticket));

    int wrong = 0;
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        wrong += cells[cell] != exact_in_patch(cell, STEPS);
    sluice_layout_destroy(inside);
    sluice_packer_destroy(packer);
    return wrong;
}

static int simulate_on_gpu(void)
{
    int gpus = 0;
    check_cuda(cudaGetDeviceCount(&gpus));
    check_cuda(cudaSetDevice(rank % gpus));
    cudaStream_t stream = NULL;
    void *memory = NULL;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMalloc(&memory, sizeof(double[2][FRAMED][FRAMED])));
    double *const patches[] = {memory, (double *)memory + FRAMED * FRAMED};

    const int wrong = simulate(rank % gpus, patches, stream);
    check_cuda(cudaFree(memory));
    check_cuda(cudaStreamDestroy(stream));
    return wrong;
}

int main(int argc, char **argv)
{
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, grid_sizes);
    MPI_Cart_create(MPI_COMM_WORLD, 2, grid_sizes, (const int[]){true, true}, false, &grid);
    MPI_Comm_rank(grid, &rank);
    MPI_Cart_coords(grid, rank, 2, place);

    int wrong = simulate_on_gpu();
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, grid);
    if (rank == 0)
        printf("%d steps on %d x %d patches: %d wrong cells\n", STEPS, grid_sizes[0], grid_sizes[1],
               wrong);
    MPI_Comm_free(&grid);
    MPI_Finalize();
    return wrong != 0;
}
