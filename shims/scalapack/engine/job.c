#include "engine/job.h"

#include "lapack/shared.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct allocation {
    struct allocation *next;
    _Alignas(max_align_t) char bytes[];
};

struct job job_open(const struct team *team, struct call *call)
{
    MPI_Datatype single = is_complex(call->type) ? MPI_C_FLOAT_COMPLEX : MPI_FLOAT;
    MPI_Datatype twice = is_complex(call->type) ? MPI_C_DOUBLE_COMPLEX : MPI_DOUBLE;
    return (struct job){.call = call,
                        .team = team,
                        .flow = team->flow,
                        .size = element_bytes(call->type),
                        .element = is_single(call->type) ? single : twice};
}

void *job_allocate(struct job *job, int64_t count, int64_t size)
{
    const double bytes = (double)count * (double)size;
    struct allocation *allocation =
        bytes < 0x1p60 ? malloc(sizeof *allocation + (size_t)(count * size)) : NULL;
    if (!allocation) {
        job->is_declined = true;
        return NULL;
    }
    allocation->next = job->allocations;
    job->allocations = allocation;
    job->bytes += bytes;
    return allocation->bytes;
}

/* The flow's budget is from its start, and the program may have grown since. */
static double free_bytes(const struct team *team)
{
    static const char label[] = "MemAvailable:";
    int64_t bytes = team->host_room;
    char line[128];
    FILE *file = fopen("/proc/meminfo", "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            bytes =
                lesser(bytes, strtoll(line + strlen(label), NULL, 10) * 1024 / team->ranks_on_node);
    if (file)
        fclose(file);
    return (double)bytes;
}

bool job_begin(struct job *job)
{
    /* Choosing a tile fails the flow if its budget is too small. */
    const bool is_sound = sluice_wait(job->flow) == SLUICE_OK;
    const bool fits = job->call->is_forced || job->bytes <= free_bytes(job->team);
    return all_agree(job->team->all, is_sound && fits && !job->is_declined);
}

void job_check(const struct job *job, sluice_status status)
{
    enum { RESOURCE_FAILED = 3 };
    if (!status)
        return;
    sluice_shim_say("a ScaLAPACK call failed midway: %s", sluice_error_message());
    MPI_Abort(job->team->all, RESOURCE_FAILED);
}

void job_close(struct job *job)
{
    while (job->allocations) {
        struct allocation *next = job->allocations->next;
        free(job->allocations);
        job->allocations = next;
    }
}

/* A panel, each copy of it and the overflow all grow with the tile, and cores gain little more. */
enum { FACTOR_TILE_ON_CORES = 256, PRODUCT_TILE_ON_CORES = 384 };

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* At most about `largest`, and such that all processes get equally many tiles. */
static int64_t even_tile(const struct job *job, int64_t largest, int64_t length, int64_t processes)
{
    if (job->team->is_tile_fixed)
        return largest;
    const int64_t multiple = job->team->has_gpus ? 32 : 8;
    const int64_t count = divide_up(length, largest * processes) * processes;
    const int64_t even = divide_up(divide_up(length, count), multiple) * multiple;
    return lesser(greater(even, largest / 2), largest);
}

/* The tiles after which both the rows and the columns of the grid have come round. */
static int64_t period(const struct grid *grid)
{
    int64_t tiles = grid->rows;
    while (tiles % grid->cols)
        tiles += grid->rows;
    return tiles;
}

int64_t job_factor_tile(const struct job *job, sluice_method method, int64_t rows, int64_t cols)
{
    const struct team *team = job->team;
    int64_t tile = sluice_factor_tile(job->flow, method, job->call->type, rows, cols);
    if (!team->has_gpus && !team->is_tile_fixed)
        tile = lesser(tile, FACTOR_TILE_ON_CORES);
    return even_tile(job, tile, greater(rows, cols), period(&team->grid));
}

int64_t job_product_tile(const struct job *job, int64_t length, int processes)
{
    /* For a long enough side, the flow's tile on cores is limited only by its budget. */
    enum { LONG_SIDE = 1 << 20 };
    const struct team *team = job->team;
    const int64_t side = team->has_gpus ? length : LONG_SIDE;
    int64_t tile = sluice_factor_tile(job->flow, SLUICE_CHOLESKY, job->call->type, side, side);
    if (!team->has_gpus && !team->is_tile_fixed)
        tile = lesser(tile, PRODUCT_TILE_ON_CORES);
    return even_tile(job, tile, length, processes);
}

int64_t job_square_tile(const struct job *job, int64_t length)
{
    return job_product_tile(job, length, (int)period(&job->team->grid));
}

static double area(const struct operand *X)
{
    return (double)X->rows.length * (double)X->cols.length;
}

int64_t job_panel_width(const struct job *job, int64_t tile, int64_t depth, int64_t breadth)
{
    /* The output leaves a GPU after each panel, so there they are few. */
    const double share = job->team->has_gpus ? 1.0 / 2 : 1.0 / 12;
    const struct call *call = job->call;
    double largest = area(&call->A) > area(&call->B) ? area(&call->A) : area(&call->B);
    if (area(&call->C) > largest)
        largest = area(&call->C);
    const int64_t tiles = (int64_t)(share * largest / (double)breadth) / tile;
    return lesser(greater(tiles, 1) * tile, depth);
}
