/*
 * What each task works on, and the arithmetic that cores and GPUs share. This is C and CUDA.
 *
 * Directions go in *packs* of LANES, and a *slot* is one pack in one group. The angular flux of a
 * task is [slot][cell][lane] and a face is [slot][cell of the face][lane], both with their cells in
 * the order of the sweep. A scalar flux is [group][z][y][x], followed by the leakage through each
 * cell of three faces.
 */
#ifndef TRANSPORT_WORK_H
#define TRANSPORT_WORK_H

#include <sluice/module.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define SHARED static inline __host__ __device__
#else
#define SHARED static inline
#endif

enum { LANES = 8, SPACE = 3, MOST_TERMS = 8 };

/* The directions and the cross sections, in one array. */
struct tables {
    const double *data;
    int packs, groups, materials;
};

/* A pack has a row of 2 |cosine| / width for each axis, and then one of weights. */
enum { WEIGHTS = SPACE, PACK_ROWS };
enum property { TOTAL, SOURCE, NU_FISSION, CHI, EMISSION, ABSORPTION, PROPERTIES };

SHARED int64_t pack_at(int64_t pack, int row)
{
    return (pack * PACK_ROWS + row) * LANES;
}

/* 1 / (speed dt), or 0 without time. */
SHARED int64_t time_rate_at(const struct tables *tables, int64_t group)
{
    return pack_at(tables->packs, 0) + group;
}

/* A value for each material. */
SHARED int64_t property_at(const struct tables *tables, int property, int64_t group)
{
    return time_rate_at(tables, tables->groups) +
           ((int64_t)property * tables->groups + group) * tables->materials;
}

/* A value for each group that scatters into this one. */
SHARED int64_t scatter_at(const struct tables *tables, int64_t material, int64_t group)
{
    return property_at(tables, PROPERTIES, 0) +
           (material * tables->groups + group) * tables->groups;
}

SHARED int64_t tables_length(const struct tables *tables)
{
    return scatter_at(tables, tables->materials, 0);
}

SHARED double property_of(const struct tables *tables, int property, int group, int material)
{
    return tables->data[property_at(tables, property, group) + material];
}

struct block {
    const sluice_module *module;
    struct tables tables;
    const int32_t *materials; /* of its cells */
    int sides[SPACE];
    int dimensions;
};

SHARED int64_t block_cells(const struct block *block)
{
    return (int64_t)block->sides[0] * block->sides[1] * block->sides[2];
}

/* The cells in the face across this axis. */
SHARED int64_t block_face(const struct block *block, int axis)
{
    return axis < block->dimensions ? block_cells(block) / block->sides[axis] : 0;
}

SHARED int64_t block_faces(const struct block *block)
{
    return block_face(block, 0) + block_face(block, 1) + block_face(block, 2);
}

SHARED int64_t block_fluxes(const struct block *block)
{
    return block_cells(block) * block->tables.groups;
}

/* Make the emission density from a flux, and start the next flux. */
struct emit {
    struct block block;
    const double *flux;
    const double *start; /* of the next flux; NULL for zeros */
    double *emission, *next;
    double source_factor, fission_factor;
    bool clips; /* a negative density becomes 0 */
};

/* Sweep a block for some slots of one octant. */
struct sweep {
    struct block block;
    const double *emission;
    double *flux;                /* is added to */
    const double *inflow[SPACE]; /* NULL for none */
    double *outflow[SPACE];
    const double *before; /* the angular flux of the last time step, or NULL */
    double *angular;      /* where the new one goes; a core can do without */
    int first_slot, slots;
    int diagonal; /* of a launch */
    bool runs_down[SPACE], leaks[SPACE];
    bool fixup;
};

SHARED int64_t sweep_face_length(const struct sweep *sweep, int axis)
{
    return block_face(&sweep->block, axis) * sweep->slots * LANES;
}

SHARED int64_t sweep_unknowns(const struct sweep *sweep)
{
    return block_cells(&sweep->block) * sweep->slots * LANES;
}

/* The number in the scalar flux of the cell that the sweep counts as (i, j, k). */
SHARED int64_t sweep_cell(const struct sweep *sweep, int i, int j, int k)
{
    const int *sides = sweep->block.sides;
    const int64_t x = sweep->runs_down[0] ? sides[0] - 1 - i : i;
    const int64_t y = sweep->runs_down[1] ? sides[1] - 1 - j : j;
    const int64_t z = sweep->runs_down[2] ? sides[2] - 1 - k : k;
    return x + sides[0] * (y + sides[1] * z);
}

/*
 * Diamond difference: return the cell's flux, and turn its inflows into outflows. The fix-up sets a
 * negative outflow to 0, and solves the cell's balance again.
 */
SHARED double solve_cell(double emission, double removal, const double rates[SPACE],
                         double faces[SPACE], bool fixup)
{
    double flux = 0;
    int closed = 0;
    for (int tried = -1; tried != closed;) {
        tried = closed;
        double gain = emission;
        double loss = removal;
        for (int axis = 0; axis < SPACE; axis++) {
            gain += (closed >> axis & 1 ? 0.5 : 1) * rates[axis] * faces[axis];
            loss += closed >> axis & 1 ? 0 : rates[axis];
        }
        flux = closed && loss == 0 ? flux : gain / loss;
        for (int axis = 0; fixup && axis < SPACE; axis++)
            closed |= (2 * flux < faces[axis]) << axis;
    }
    for (int axis = 0; axis < SPACE; axis++)
        faces[axis] = closed >> axis & 1 ? 0 : 2 * flux - faces[axis];
    return flux;
}

/* Add what leaves the grid through one cell of a face. */
SHARED void tally_leak(const struct sweep *sweep, int axis, int64_t cell)
{
    const struct block *block = &sweep->block;
    const int64_t cells = block_face(block, axis);
    double sum = 0;
    for (int slot = 0; slot < sweep->slots; slot++) {
        const double *pack =
            block->tables.data + pack_at((sweep->first_slot + slot) % block->tables.packs, 0);
        const double *out = sweep->outflow[axis] + (slot * cells + cell) * LANES;
        for (int lane = 0; lane < LANES; lane++)
            sum += pack[WEIGHTS * LANES + lane] * pack[axis * LANES + lane] * out[lane];
    }
    int64_t at = block_fluxes(block) + cell;
    for (int earlier = 0; earlier < axis; earlier++)
        at += block_face(block, earlier);
    sweep->flux[at] += sum / 2;
}

/* result = (keeps ? result : 0) + the sum of factor x term */
struct combine {
    const sluice_module *module;
    double *result;
    const double *terms[MOST_TERMS];
    double factors[MOST_TERMS];
    int64_t length;
    int count;
    bool keeps;
};

/* A block's sums, over a cell's volume. Products with earlier residuals follow these. */
enum sum {
    SUM_LEAST, /* no sum, but the least flux, or 0 */
    SUM_NEGATIVES,
    SUM_SQUARES,
    SUM_SOURCE,
    SUM_PRODUCTION,
    SUM_NEGATIVE_PRODUCTION,
    SUM_EMISSION, /* production times the sum of chi */
    SUM_COLLISIONS,
    SUM_ABSORPTION,
    SUM_LEAKAGE,
    SUM_POPULATION, /* over dt */
    SUM_COUNT
};

SHARED double merged(int sum, double a, double b)
{
    if (sum == SUM_LEAST)
        return b < a ? b : a;
    return a + b;
}

/* Add to `count` sums from `first` on. A GPU makes each in `parts` parts at first. */
struct summing {
    double *sums;
    double *partial; /* [sum][part] */
    int first, count, parts;
};

struct tally {
    struct block block;
    const double *flux;
    struct summing summing;
};

/* The sums of every `parts`-th cell. */
SHARED void tally_part(const struct tally *tally, int part, int parts, double sums[SUM_COUNT])
{
    const struct block *block = &tally->block;
    const struct tables *tables = &block->tables;
    const int64_t cells = block_cells(block);
    for (int sum = 0; sum < SUM_COUNT; sum++)
        sums[sum] = 0;
    for (int group = 0; group < tables->groups; group++) {
        const double time_rate = tables->data[time_rate_at(tables, group)];
        for (int64_t cell = part; cell < cells; cell += parts) {
            const int material = block->materials[cell];
            const double flux = tally->flux[group * cells + cell];
            const double production = property_of(tables, NU_FISSION, group, material) * flux;
            if (flux < 0) {
                sums[SUM_LEAST] = merged(SUM_LEAST, sums[SUM_LEAST], flux);
                sums[SUM_NEGATIVES] += 1;
                sums[SUM_NEGATIVE_PRODUCTION] -= production;
            }
            sums[SUM_SQUARES] += flux * flux;
            sums[SUM_SOURCE] += property_of(tables, SOURCE, group, material);
            sums[SUM_PRODUCTION] += production;
            sums[SUM_EMISSION] += property_of(tables, EMISSION, group, material) * flux;
            sums[SUM_COLLISIONS] += property_of(tables, TOTAL, group, material) * flux;
            sums[SUM_ABSORPTION] += property_of(tables, ABSORPTION, group, material) * flux;
            sums[SUM_POPULATION] += time_rate * flux;
        }
    }
    for (int64_t cell = part; cell < block_faces(block); cell += parts)
        sums[SUM_LEAKAGE] += tally->flux[block_fluxes(block) + cell];
}

/* The products of `vector` with `summing.count` others, times `weight`. */
struct products {
    const sluice_module *module;
    const double *vector;
    const double *others[MOST_TERMS];
    int64_t length;
    double weight;
    struct summing summing;
};

/* A thread of a GPU sweeps a cube of this side, and a launch one diagonal of such bricks. */
enum { BRICK = 4 };

SHARED int bricks_along(const struct block *block, int axis)
{
    return (block->sides[axis] + BRICK - 1) / BRICK;
}

SHARED int brick_diagonals(const struct block *block)
{
    return bricks_along(block, 0) + bricks_along(block, 1) + bricks_along(block, 2) - 2;
}

/* The groups that a sweep's slots belong to. */
SHARED int sweep_groups(const struct sweep *sweep)
{
    const int packs = sweep->block.tables.packs;
    return (sweep->first_slot + sweep->slots - 1) / packs - sweep->first_slot / packs + 1;
}

#endif
