/*
 * The work of work.h, on a GPU. No thread waits for another: each wavefront is a launch of its own.
 * This is also valid C, so that the tests can run it without a GPU.
 */
#include "work.h"

#ifdef __CUDACC__
#define KERNEL extern "C" __global__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

static __device__ int64_t thread_number(void)
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* A thread for each value of the next flux. */
KERNEL void transport_emit(struct emit emit)
{
    const struct tables *tables = &emit.block.tables;
    const int64_t cells = block_cells(&emit.block);
    const int64_t at = thread_number();
    if (at < block_fluxes(&emit.block) + block_faces(&emit.block))
        emit.next[at] = emit.start ? emit.start[at] : 0;
    if (at >= block_fluxes(&emit.block))
        return;

    const int group = (int)(at / cells);
    const int64_t cell = at % cells;
    const int material = emit.block.materials[cell];
    const double chi = emit.fission_factor * property_of(tables, CHI, group, material);
    const double *scatter = tables->data + scatter_at(tables, material, group);
    double sum = emit.source_factor * property_of(tables, SOURCE, group, material);
    for (int from = 0; from < tables->groups; from++)
        sum += (scatter[from] + chi * property_of(tables, NU_FISSION, from, material)) *
               emit.flux[from * cells + cell];
    emit.emission[at] = emit.clips && sum < 0 ? 0 : sum;
}

/* A thread for each value of the largest face. The sweep then works in place. */
KERNEL void transport_inflow(struct sweep sweep)
{
    const int64_t at = thread_number();
    UNROLLED
    for (int axis = 0; axis < SPACE; axis++) {
        if (at >= sweep_face_length(&sweep, axis))
            continue;
        const double inflow = sweep.inflow[axis] ? sweep.inflow[axis][at] : 0;
        sweep.outflow[axis][at] = sweep.fixup && inflow < 0 ? 0 : inflow;
    }
}

/* One direction in one group, in one brick. */
struct ray {
    int first[SPACE];
    int slot, lane, group;
    double rates[SPACE], time_rate;
};

/* The ray's value in a face, at (u, v) from the brick's corner; NULL outside the block. */
static __device__ double *in_face(const struct sweep *sweep, const struct ray *ray, int axis, int u,
                                  int v)
{
    const int *sides = sweep->block.sides;
    const int inner = axis == 0 ? 1 : 0;
    const int outer = axis == 2 ? 1 : 2;
    u += ray->first[inner];
    v += ray->first[outer];
    if (axis >= sweep->block.dimensions || u >= sides[inner] || v >= sides[outer])
        return NULL;
    return sweep->outflow[axis] +
           (((int64_t)ray->slot * sides[outer] + v) * sides[inner] + u) * LANES + ray->lane;
}

static __device__ double loaded(const double *value)
{
    return value ? *value : 0;
}

static __device__ void store(double *place, double value)
{
    if (place)
        *place = value;
}

/* A row of the brick. All its loads come first, so that they wait for the memory together. */
static __device__ void sweep_row(const struct sweep *sweep, const struct ray *ray, int j, int k,
                                 double y[BRICK], double z[BRICK])
{
    const struct block *block = &sweep->block;
    const int *sides = block->sides;
    const int64_t cells = block_cells(block);
    const int length = sides[0] - ray->first[0];
    const int64_t row = ray->first[1] + j + (int64_t)sides[1] * (ray->first[2] + k);
    const int64_t first = (ray->slot * cells + row * sides[0] + ray->first[0]) * LANES + ray->lane;
    double *face = in_face(sweep, ray, 0, j, k);
    double x = *face;
    double emission[BRICK];
    double removal[BRICK];
    UNROLLED
    for (int64_t i = 0; i < BRICK; i++) {
        const int inside = i < length ? (int)i : 0;
        const int64_t cell =
            sweep_cell(sweep, ray->first[0] + inside, ray->first[1] + j, ray->first[2] + k);
        removal[i] =
            property_of(&block->tables, TOTAL, ray->group, block->materials[cell]) + ray->time_rate;
        emission[i] = sweep->emission[ray->group * cells + cell];
        if (sweep->before)
            emission[i] += ray->time_rate * sweep->before[first + (int64_t)inside * LANES];
    }
    UNROLLED
    for (int64_t i = 0; i < BRICK; i++) {
        if (i >= length)
            continue;
        double faces[SPACE] = {x, y[i], z[i]};
        sweep->angular[first + i * LANES] =
            solve_cell(emission[i], removal[i], ray->rates, faces, sweep->fixup);
        x = faces[0];
        y[i] = block->dimensions > 1 ? faces[1] : 0;
        z[i] = block->dimensions > 2 ? faces[2] : 0;
    }
    *face = x;
}

/* The faces inside the brick stay in registers. */
static __device__ void sweep_brick(const struct sweep *sweep, const struct ray *ray)
{
    const int *sides = sweep->block.sides;
    double z[BRICK][BRICK];
    UNROLLED
    for (int at = 0; at < BRICK * BRICK; at++)
        z[at / BRICK][at % BRICK] = loaded(in_face(sweep, ray, 2, at % BRICK, at / BRICK));
    for (int k = 0; k < BRICK && ray->first[2] + k < sides[2]; k++) {
        double y[BRICK];
        UNROLLED
        for (int i = 0; i < BRICK; i++)
            y[i] = loaded(in_face(sweep, ray, 1, i, k));
        UNROLLED
        for (int j = 0; j < BRICK; j++)
            if (ray->first[1] + j < sides[1])
                sweep_row(sweep, ray, j, k, y, z[j]);
        UNROLLED
        for (int i = 0; i < BRICK; i++)
            store(in_face(sweep, ray, 1, i, k), y[i]);
    }
    UNROLLED
    for (int at = 0; at < BRICK * BRICK; at++)
        store(in_face(sweep, ray, 2, at % BRICK, at / BRICK), z[at / BRICK][at % BRICK]);
}

/* A thread for each lane, slot and row of bricks. A row meets the diagonal at most once. */
KERNEL void transport_wavefront(struct sweep sweep)
{
    const struct tables *tables = &sweep.block.tables;
    const int64_t number = thread_number();
    const int row = (int)(number / LANES / sweep.slots);
    const int j = row % bricks_along(&sweep.block, 1);
    const int k = row / bricks_along(&sweep.block, 1);
    const int i = sweep.diagonal - j - k;
    if (i < 0 || i >= bricks_along(&sweep.block, 0) || k >= bricks_along(&sweep.block, 2))
        return;

    const int slot = (int)(number / LANES % sweep.slots);
    const int lane = (int)(number % LANES);
    const int group = (sweep.first_slot + slot) / tables->packs;
    const int pack = (sweep.first_slot + slot) % tables->packs;
    const double *ours = tables->data + lane;
    const struct ray ray = {
        {i * BRICK, j * BRICK, k * BRICK},
        slot,
        lane,
        group,
        {ours[pack_at(pack, 0)], ours[pack_at(pack, 1)], ours[pack_at(pack, 2)]},
        tables->data[time_rate_at(tables, group)]};
    sweep_brick(&sweep, &ray);
}

/* A thread for each cell and group adds the angular flux up. */
KERNEL void transport_integrate(struct sweep sweep)
{
    const struct tables *tables = &sweep.block.tables;
    const int *sides = sweep.block.sides;
    const int64_t cells = block_cells(&sweep.block);
    const int64_t in_order = thread_number() % cells;
    if (thread_number() / cells >= sweep_groups(&sweep))
        return;

    const int group = sweep.first_slot / tables->packs + (int)(thread_number() / cells);
    const int offset = group * tables->packs - sweep.first_slot; /* the slot of its pack 0 */
    double sum = 0;
    for (int slot = offset < 0 ? 0 : offset; slot < offset + tables->packs && slot < sweep.slots;
         slot++) {
        const double *weights = tables->data + pack_at(slot - offset, WEIGHTS);
        const double *angular = sweep.angular + (slot * cells + in_order) * LANES;
        for (int lane = 0; lane < LANES; lane++)
            sum += weights[lane] * angular[lane];
    }
    const int64_t row = in_order / sides[0];
    sweep.flux[group * cells + sweep_cell(&sweep, (int)(in_order % sides[0]), (int)(row % sides[1]),
                                          (int)(row / sides[1]))] += sum;
}

/* A thread for each cell of the largest face. */
KERNEL void transport_leak(struct sweep sweep)
{
    UNROLLED
    for (int axis = 0; axis < SPACE; axis++)
        if (sweep.leaks[axis] && thread_number() < block_face(&sweep.block, axis))
            tally_leak(&sweep, axis, thread_number());
}

KERNEL void transport_combine(struct combine combine)
{
    const int64_t at = thread_number();
    if (at >= combine.length)
        return;
    double sum = combine.keeps ? combine.result[at] : 0;
    UNROLLED
    for (int term = 0; term < MOST_TERMS; term++)
        if (term < combine.count)
            sum += combine.factors[term] * combine.terms[term][at];
    combine.result[at] = sum;
}

/* A thread for each part. */
KERNEL void transport_tally(struct tally tally)
{
    const int parts = tally.summing.parts;
    if (thread_number() >= parts)
        return;
    double sums[SUM_COUNT];
    tally_part(&tally, (int)thread_number(), parts, sums);
    for (int64_t sum = 0; sum < SUM_COUNT; sum++)
        tally.summing.partial[sum * parts + thread_number()] = sums[sum];
}

/* A thread for each product and part. */
KERNEL void transport_products(struct products products)
{
    const int parts = products.summing.parts;
    if (thread_number() / parts >= products.summing.count)
        return;
    const double *other = products.others[thread_number() / parts];
    double sum = 0;
    for (int64_t at = thread_number() % parts; at < products.length; at += parts)
        sum += products.vector[at] * other[at];
    products.summing.partial[thread_number()] = products.weight * sum;
}

/* A thread for each sum. */
KERNEL void transport_merge(struct summing summing)
{
    if (thread_number() >= summing.count)
        return;
    const int sum = summing.first + (int)thread_number();
    double value = summing.sums[sum];
    for (int part = 0; part < summing.parts; part++)
        value = merged(sum, value, summing.partial[thread_number() * summing.parts + part]);
    summing.sums[sum] = value;
}
