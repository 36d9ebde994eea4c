/*
 * Streams an N x N plate through a memory that holds a quarter of it: the GPU's, or without a GPU
 * the host's, with the rest in a scratch file. Nothing here says what moves, or when.
 *
 *     cc main.c cool.c $(pkg-config --cflags --libs sluice)
 *     nvcc -DWITH_CUDA main.c cool.c cool_gpu.cu $(pkg-config --cflags --libs sluice)
 *     ./a.out [N]
 */
#include "cool.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 3, LEAST_N = 256, MOST_N = 1000000 };

/* Each step halves the excess over the air's temperature, without rounding. */
static double temperature(const sluice_tile *tile, int64_t row, int64_t col, int steps)
{
    const int64_t excess = tile->first_row + row + MOST_N * (tile->first_col + col);
    return AIR + (double)excess / (1 << steps);
}

static sluice_status heat(void *context, const sluice_tile *tile)
{
    (void)context;
    for (int64_t col = 0; col < tile->cols; col++)
        for (int64_t row = 0; row < tile->rows; row++)
            ((double *)tile->data)[row + col * tile->ld] = temperature(tile, row, col, 0);
    return SLUICE_OK;
}

static sluice_status verify_cpu(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    const double *found = tiles[0].data;
    for (int64_t col = 0; col < tiles[0].cols; col++)
        for (int64_t row = 0; row < tiles[0].rows; row++)
            if (found[row + col * tiles[0].ld] != temperature(&tiles[0], row, col, STEPS))
                return sluice_fail(SLUICE_EKERNEL, "a temperature is wrong");
    return SLUICE_OK;
}

static const sluice_kernel verify = {.name = "verify", .cpu = verify_cpu};

static sluice_status simulate(sluice_flow *flow, int64_t n)
{
    const sluice_matrix_spec spec = {.type = SLUICE_F64, .rows = n, .cols = n, .fill = heat};
    sluice_data *plate = NULL;
    const sluice_status status = sluice_matrix_create(flow, &spec, &plate);
    if (status)
        return status;

    sluice_reserve(flow, plate, 1); /* so that a lack of scratch space shows at once */
    for (int step = 0; step < STEPS; step++)
        cool_step(flow, plate);

    const sluice_range all = sluice_all(plate);
    for (int64_t j = 0; j < all.end_j; j++)
        for (int64_t i = 0; i < all.end_i; i++)
            sluice_submit(flow, &verify, SLUICE_READ(plate, i, j));
    return sluice_wait(flow);
}

/* A real program sets no budget, and gets all the memory that is free. */
static sluice_status create_small_flow(int64_t budget, sluice_flow **flow)
{
    char setting[48];
    if (cool.cuda) {
        snprintf(setting, sizeof setting, "gpu-memory=%" PRId64, budget);
        const sluice_status status =
            sluice_flow_create((const char *const[]){"gpus=1", setting, NULL}, flow);
        if (status || sluice_flow_gpus(*flow))
            return status;
        sluice_flow_destroy(*flow);
    }
    snprintf(setting, sizeof setting, "host-memory=%" PRId64, budget);
    return sluice_flow_create((const char *const[]){"gpus=0", setting, NULL}, flow);
}

static void print_count(sluice_flow *flow, const char *name, sluice_counter counter)
{
    int64_t bytes = 0;
    if (sluice_flow_count(flow, counter, &bytes) == SLUICE_OK)
        printf("%-14s %12" PRId64 " bytes\n", name, bytes);
}

int main(int argc, char **argv)
{
    char *end = "";
    const int64_t n = argc > 1 ? strtoll(argv[1], &end, 10) : 4096;
    if (argc > 2 || *end || n < LEAST_N || n > MOST_N) {
        fprintf(stderr, "usage: %s [N], with N from %d to %d\n", argv[0], LEAST_N, MOST_N);
        return 2;
    }
    const int64_t bytes = n * n * (int64_t)sizeof(double);
    sluice_flow *flow = NULL;
    sluice_status status = create_small_flow(bytes / 4, &flow);
    if (!status)
        status = simulate(flow, n);
    if (status) {
        fprintf(stderr, "%s\n", sluice_error_message());
    } else {
        printf("%d correct steps over %" PRId64 " bytes, in a quarter as much %s memory\n", STEPS,
               bytes, sluice_flow_gpus(flow) ? "GPU" : "host");
        print_count(flow, "to the GPU", SLUICE_BYTES_TO_GPU);
        print_count(flow, "from the GPU", SLUICE_BYTES_FROM_GPU);
        print_count(flow, "to the file", SLUICE_BYTES_TO_FILE);
        print_count(flow, "from the file", SLUICE_BYTES_FROM_FILE);
    }
    sluice_flow_destroy(flow);
    return status ? 1 : 0;
}
