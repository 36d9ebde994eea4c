/*
 * The grid, cut into a domain for each rank and each domain into blocks. Its axes are the
 * problem's, but with the infinite ones last. Those have one cell, so the order of the cells stays
 * the same.
 */
#ifndef TRANSPORT_GRID_H
#define TRANSPORT_GRID_H

#include "solver.h"

struct grid {
    int dimensions;    /* at least 1 */
    int axis_of[AXES]; /* in the problem */
    int64_t cells[AXES];
    double inverse_width[AXES]; /* 0 along an infinite axis */
    bool reflects[AXES][2];
    bool lags_domains;

    int ranks;           /* that have blocks */
    bool splits_domains; /* between ranks */
    int64_t domains[AXES];
    int64_t in_domain[AXES]; /* blocks */
    int order[AXES];         /* in which a sweep's loops nest, the innermost first */
};

/* A block's position. */
struct spot {
    int64_t at[AXES];
};

static inline int64_t least_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t most_of(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t parts_of(int64_t whole, int64_t part)
{
    return (whole + part - 1) / part;
}

static inline int64_t volume_of(const int64_t sides[AXES])
{
    return sides[0] * sides[1] * sides[2];
}

/* With one block in each domain. There are fewer domains if the cells allow no such cut. */
struct grid grid_create(const struct problem *problem, enum coupling coupling, int domains,
                        int ranks);

/*
 * Cut the blocks' longest side once more, where the first counts `stretch` times less. False if
 * they are single cells already.
 */
bool grid_refine(struct grid *grid, int stretch);

/* For a grid that was cut for fewer ranks: deal out its blocks, and no longer whole domains. */
void grid_spread(struct grid *grid, int ranks);

static inline int64_t grid_blocks_along(const struct grid *grid, int axis)
{
    return grid->domains[axis] * grid->in_domain[axis];
}

static inline int64_t grid_block_count(const struct grid *grid)
{
    return volume_of(grid->domains) * volume_of(grid->in_domain);
}

/* The cells along the largest block. */
static inline int64_t grid_side(const struct grid *grid, int axis)
{
    return parts_of(grid->cells[axis], grid_blocks_along(grid, axis));
}

/* Blocks are numbered domain by domain, so a rank's are those from its first to the next rank's. */
int64_t grid_block_at(const struct grid *grid, struct spot spot);
struct spot grid_spot_of(const struct grid *grid, int64_t block);
int grid_owner(const struct grid *grid, int64_t block);
int64_t grid_first_block(const struct grid *grid, int rank);

/* Along the grid's axes, and along the problem's. */
struct box grid_box(const struct grid *grid, struct spot spot);
struct box grid_problem_box(const struct grid *grid, int64_t block);

/*
 * Octants are swept in the order of their numbers. Along each axis the first direction is towards a
 * reflecting face, so that its mirror image need not be lagged.
 */
static inline int grid_octants(const struct grid *grid)
{
    return 1 << grid->dimensions;
}

static inline bool grid_runs_down(const struct grid *grid, int octant, int axis)
{
    return grid->reflects[axis][LOW] != (octant >> axis & 1);
}

/* Where a block's flux comes from, or goes to, through one face. */
struct link {
    enum {
        LINK_VACUUM,
        LINK_DIRECT, /* within the sweep */
        LINK_LAGGED  /* from one sweep to the next */
    } kind;
    struct spot spot;
    int octant;
    bool leaves_domain;
};

enum way { UPSTREAM, DOWNSTREAM };

struct link grid_link(const struct grid *grid, struct spot spot, int octant, int axis,
                      enum way way);

#endif
