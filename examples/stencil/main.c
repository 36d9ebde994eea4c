/*
 * Heat spreads through a periodic cube of 4 x 4 x 4 blocks. Each task reads one face of each of its
 * six neighbours, and only those faces travel, between ranks or between GPUs.
 *
 *     cc main.c $(pkg-config --cflags --libs sluice) -lm
 *     nvcc -DWITH_CUDA main.c heat_gpu.cu $(pkg-config --cflags --libs sluice)
 *     [mpirun -n 2] ./a.out [CELLS ALONG A BLOCK]
 */
#include "heat.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ACROSS = 4, BLOCKS = ACROSS * ACROSS * ACROSS, STEPS = 10, MOST_SIDE = 1024 };

static const int block_strides[AXES] = {1, ACROSS, ACROSS *ACROSS};

struct cube {
    sluice_flow *flow;
    int ranks;
    int64_t side;                   /* of a block */
    sluice_data *times[2];          /* even and odd steps; a block is a column, and a tile */
    sluice_layout *layers[AXES][2]; /* the outermost cells of a block */
};

/* A product of waves keeps its shape, and each step shrinks it by the same factor. */
static double exact(const struct cube *cube, int64_t block, int64_t cell, int steps)
{
    double wave = 1;
    double factor = 1;
    for (int axis = 0; axis < AXES; axis++, cell /= cube->side) {
        const int64_t at = block / block_strides[axis] % ACROSS * cube->side + cell % cube->side;
        const double frequency = 2 * acos(-1) * (axis + 1) / (double)(ACROSS * cube->side);
        wave *= cos(frequency * (double)at + 1);
        factor -= 2 * RATE * (1 - cos(frequency));
    }
    return wave * pow(factor, steps);
}

static sluice_status fill(void *cube, const sluice_tile *tile)
{
    for (int64_t cell = 0; cell < tile->rows; cell++)
        ((double *)tile->data)[cell] = exact(cube, tile->first_col, cell, 0);
    return SLUICE_OK;
}

/* Runs of blocks, so that most neighbours share a rank. */
static int owner(void *cube, int64_t i, int64_t block)
{
    (void)i;
    return (int)(block * ((const struct cube *)cube)->ranks / BLOCKS);
}

static sluice_status heat_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct heat_block block = heat_block_of(tiles, value);
    for (int64_t z = 0; z < block.side; z++)
        for (int64_t y = 0; y < block.side; y++)
            for (int64_t x = 0; x < block.side; x++)
                heat_cell(&block, x, y, z);
    return SLUICE_OK;
}

static sluice_status verify_cpu(sluice_task *task, const sluice_tile tiles[], const void *cube)
{
    (void)task;
    const double *found = tiles[0].data;
    for (int64_t cell = 0; cell < tiles[0].rows; cell++)
        if (!(fabs(found[cell] - exact(cube, tiles[0].first_col, cell, STEPS)) < 1e-13))
            return sluice_fail(SLUICE_EKERNEL, "block %" PRId64 " is wrong", tiles[0].first_col);
    return SLUICE_OK;
}

static const sluice_kernel verify = {.name = "verify", .cpu = verify_cpu};
static const sluice_kernel heat = {
    .name = "heat",
    .cpu = heat_cpu,
#ifdef WITH_CUDA
    .cuda = heat_cuda,
#endif
};

static sluice_status create_layers(struct cube *cube)
{
    const int64_t n = cube->side;
    sluice_layout *cell = NULL;
    sluice_status status = sluice_layout_bytes(sizeof(double), &cell);
    for (int face = 0; !status && face < 2 * AXES; face++) {
        const int axis = face / 2;
        const int64_t whole[AXES] = {n, n, n};
        int64_t sizes[AXES] = {n, n, n};
        int64_t starts[AXES] = {0};
        sizes[axis] = 1;
        starts[axis] = face % 2 == ABOVE ? n - 1 : 0;
        status = sluice_layout_box(AXES, whole, sizes, starts, cell, &cube->layers[axis][face % 2]);
    }
    sluice_layout_destroy(cell);
    return status;
}

static sluice_status create_times(struct cube *cube)
{
    const int64_t cells = cube->side * cube->side * cube->side;
    const sluice_matrix_spec spec = {.type = SLUICE_F64,
                                     .rows = cells,
                                     .cols = BLOCKS,
                                     .tile_rows = cells,
                                     .tile_cols = 1,
                                     .fill = fill,
                                     .fill_context = cube,
                                     .owner = owner,
                                     .owner_context = cube};
    const sluice_status status = sluice_matrix_create(cube->flow, &spec, &cube->times[0]);
    return status ? status : sluice_matrix_create(cube->flow, &spec, &cube->times[1]);
}

/* The block above lends its lowest layer, and the block below its highest. */
static sluice_arg face_of_neighbour(const struct cube *cube, sluice_data *now, int block, int axis,
                                    int end)
{
    const int at = block / block_strides[axis] % ACROSS;
    const int beside = (at + (end == ABOVE ? 1 : ACROSS - 1)) % ACROSS;
    const int neighbour = block + (beside - at) * block_strides[axis];
    return SLUICE_READ_FACE(now, 0, neighbour, cube->layers[axis][end == ABOVE ? BELOW : ABOVE]);
}

static void submit_step(const struct cube *cube, sluice_data *now, sluice_data *next)
{
    for (int block = 0; block < BLOCKS; block++) {
        sluice_arg args[3 + 2 * AXES] = {SLUICE_VALUE(cube->side), SLUICE_WRITE(next, 0, block),
                                         SLUICE_READ(now, 0, block)};
        for (int face = 0; face < 2 * AXES; face++)
            args[3 + face] = face_of_neighbour(cube, now, block, face / 2, face % 2);
        sluice_submit_args(cube->flow, &heat, args, 3 + 2 * AXES);
    }
}

static sluice_status simulate(struct cube *cube)
{
    cube->ranks = sluice_flow_ranks(cube->flow);
    sluice_status status = create_layers(cube);
    if (!status)
        status = create_times(cube);
    if (status)
        return status;

    for (int step = 0; step < STEPS; step++)
        submit_step(cube, cube->times[step % 2], cube->times[(step + 1) % 2]);
    for (int block = 0; block < BLOCKS; block++)
        sluice_submit(cube->flow, &verify, SLUICE_READ(cube->times[STEPS % 2], 0, block),
                      SLUICE_VALUE(*cube));
    return sluice_wait(cube->flow);
}

/* Every rank takes part in counting. */
static sluice_status report(const struct cube *cube)
{
    int64_t network = 0;
    int64_t to_gpus = 0;
    sluice_status status = sluice_flow_count(cube->flow, SLUICE_BYTES_NETWORK, &network);
    if (!status)
        status = sluice_flow_count(cube->flow, SLUICE_BYTES_TO_GPU, &to_gpus);
    if (!status && sluice_flow_rank(cube->flow) == 0)
        printf("%d correct steps on %" PRId64 "^3 cells; ranks = %d\n"
               "network %12" PRId64 " bytes\nto GPUs %12" PRId64 " bytes\n",
               STEPS, ACROSS * cube->side, cube->ranks, network, to_gpus);
    return status;
}

int main(int argc, char **argv)
{
    char *end = "";
    struct cube cube = {.side = argc > 1 ? strtoll(argv[1], &end, 10) : 32};
    if (argc > 2 || *end || cube.side < 1 || cube.side > MOST_SIDE) {
        fprintf(stderr, "usage: %s [CELLS ALONG A BLOCK, from 1 to %d]\n", argv[0], MOST_SIDE);
        return 2;
    }
    sluice_status status = sluice_flow_join(NULL, &cube.flow);
    if (!status)
        status = simulate(&cube);
    if (!status)
        status = report(&cube);
    if (status)
        fprintf(stderr, "%s\n", sluice_error_message());

    for (int face = 0; face < 2 * AXES; face++)
        sluice_layout_destroy(cube.layers[face / 2][face % 2]);
    sluice_flow_destroy(cube.flow);
    return status ? 1 : 0;
}
