/* The kernels of the transport solver, from their real source. */
#include "cuda_double/kernel.h"

#include "../apps/transport/transport_kernels.cu"

/* `pointer` is the address of an argument that may be NULL. */
static struct access doubles(enum access_mode mode, void *pointer, int64_t count)
{
    const void *const *argument = pointer;
    return bytes_access(mode, pointer, *argument ? 8 * count : 0, 8);
}

static int64_t flux_length(const struct block *block)
{
    return block_fluxes(block) + block_faces(block);
}

static void declare_block(struct block *block, struct access accesses[2])
{
    accesses[0] = doubles(READS, &block->tables.data, tables_length(&block->tables));
    accesses[1] = bytes_access(READS, &block->materials, 4 * block_cells(block), 4);
}

static void declare_emit(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct emit *emit = arguments;
    declare_block(&emit->block, accesses);
    accesses[2] = doubles(READS, &emit->flux, block_fluxes(&emit->block));
    accesses[3] = doubles(READS, &emit->start, flux_length(&emit->block));
    accesses[4] = doubles(WRITES, &emit->emission, block_fluxes(&emit->block));
    accesses[5] = doubles(WRITES, &emit->next, flux_length(&emit->block));
}

static void declare_inflow(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct sweep *sweep = arguments;
    for (int axis = 0; axis < SPACE; axis++) {
        const int64_t length = sweep_face_length(sweep, axis);
        accesses[axis] = doubles(READS, &sweep->inflow[axis], length);
        accesses[SPACE + axis] = doubles(WRITES, &sweep->outflow[axis], length);
    }
}

static void declare_sweep(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct sweep *sweep = arguments;
    declare_block(&sweep->block, accesses);
    accesses[2] = doubles(READS, &sweep->emission, block_fluxes(&sweep->block));
    accesses[3] = doubles(WRITES, &sweep->flux, flux_length(&sweep->block));
    accesses[4] = doubles(READS, &sweep->before, sweep_unknowns(sweep));
    accesses[5] = doubles(WRITES, &sweep->angular, sweep_unknowns(sweep));
    for (int axis = 0; axis < SPACE; axis++)
        accesses[6 + axis] = doubles(WRITES, &sweep->outflow[axis], sweep_face_length(sweep, axis));
}

/* The bricks of one diagonal: their faces in and out, their angular flux, and their scalars. */
static int64_t wavefront_bytes(const void *arguments)
{
    const struct sweep *sweep = arguments;
    const struct block *block = &sweep->block;
    int64_t bricks = 0;
    for (int k = 0; k < bricks_along(block, 2); k++)
        for (int j = 0; j < bricks_along(block, 1); j++)
            bricks += sweep->diagonal >= j + k && sweep->diagonal - j - k < bricks_along(block, 0);
    const int64_t face = block->dimensions == 3 ? BRICK * BRICK : BRICK;
    const int64_t of_a_ray = face * (2 * block->dimensions + (sweep->before ? 2 : 1) * BRICK);
    return 8 * bricks * (of_a_ray * sweep->slots * LANES + 2 * face * BRICK * sweep_groups(sweep));
}

static int64_t integrate_bytes(const void *arguments)
{
    const struct sweep *sweep = arguments;
    return 8 * (sweep_unknowns(sweep) + 2 * block_cells(&sweep->block) * sweep_groups(sweep));
}

static int64_t leak_bytes(const void *arguments)
{
    const struct sweep *sweep = arguments;
    int64_t bytes = 0;
    for (int axis = 0; axis < SPACE; axis++)
        bytes += sweep->leaks[axis] ? 8 * sweep_face_length(sweep, axis) : 0;
    return bytes;
}

static void declare_combine(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct combine *combine = arguments;
    accesses[0] = doubles(WRITES, &combine->result, combine->length);
    for (int term = 0; term < combine->count; term++)
        accesses[1 + term] = doubles(READS, &combine->terms[term], combine->length);
}

static void declare_merge(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct summing *summing = arguments;
    accesses[0] = doubles(WRITES, &summing->partial, (int64_t)summing->count * summing->parts);
    accesses[1] = doubles(WRITES, &summing->sums, summing->first + summing->count);
}

static void declare_tally(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct tally *tally = arguments;
    declare_merge(&tally->summing, accesses);
    declare_block(&tally->block, accesses + 2);
    accesses[4] = doubles(READS, &tally->flux, flux_length(&tally->block));
}

static void declare_products(void *arguments, struct access accesses[MAX_ACCESSES])
{
    struct products *products = arguments;
    declare_merge(&products->summing, accesses);
    accesses[2] = doubles(READS, &products->vector, products->length);
    for (int other = 0; other < products->summing.count; other++)
        accesses[3 + other] = doubles(READS, &products->others[other], products->length);
}

HOST_KERNEL(transport_emit, struct emit, declare_emit, false);
HOST_KERNEL(transport_inflow, struct sweep, declare_inflow, false);
SPARSE_HOST_KERNEL(transport_wavefront, struct sweep, declare_sweep, false, wavefront_bytes);
SPARSE_HOST_KERNEL(transport_integrate, struct sweep, declare_sweep, false, integrate_bytes);
SPARSE_HOST_KERNEL(transport_leak, struct sweep, declare_sweep, false, leak_bytes);
HOST_KERNEL(transport_combine, struct combine, declare_combine, false);
HOST_KERNEL(transport_tally, struct tally, declare_tally, false);
HOST_KERNEL(transport_products, struct products, declare_products, false);
HOST_KERNEL(transport_merge, struct summing, declare_merge, false);

const struct host_kernel *const transport_kernels[] = {
    &transport_emit_on_host,      &transport_inflow_on_host,
    &transport_wavefront_on_host, &transport_integrate_on_host,
    &transport_leak_on_host,      &transport_combine_on_host,
    &transport_tally_on_host,     &transport_products_on_host,
    &transport_merge_on_host,     NULL};
