/* A halo exchange: each rank has a cube of a periodic grid, and trades its six faces. */
#include "probe/patterns.h"

#include <string.h>

enum { SIDE = 64, PADDED = SIDE + 2, FACE = SIDE * SIDE, AXES = 3, FACES = 2 * AXES };

struct halo {
    int ranks[AXES], place[AXES]; /* of the grid of ranks, and ours in it */
    double *cube;                 /* with a layer of ghosts around it */
    double *sent, *received;      /* all faces, packed */
};

/* As near to a cube as the factors of `ranks` allow. */
static void shape_grid(int ranks, int grid[AXES])
{
    for (int axis = 0; axis < AXES; axis++) {
        grid[axis] = axis == AXES - 1 ? ranks : 1;
        for (int n = 2; axis < AXES - 1 && (axis == 0 ? n * n * n : n * n) <= ranks; n++)
            if (ranks % n == 0)
                grid[axis] = n;
        ranks /= grid[axis];
    }
}

/* Face 2a is the low one on axis a, and 2a + 1 the high one. */
static int neighbour(const struct halo *halo, int face)
{
    int rank = 0;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        const int count = halo->ranks[axis];
        const int step = face % 2 ? 1 : count - 1;
        rank = rank * count + (halo->place[axis] + (axis == face / 2 ? step : 0)) % count;
    }
    return rank;
}

/* Copy a face's outermost layer of cells to `packed`, or else `packed` to the ghosts beyond it. */
static void move_face(const struct halo *halo, int face, double *packed, bool packs)
{
    static const int strides[AXES] = {1, PADDED, PADDED * PADDED};
    const int axis = face / 2, inner = strides[axis == 0], outer = strides[axis == 2 ? 1 : 2];
    const int layer = face % 2 ? SIDE + !packs : packs;
    double *cells = &halo->cube[layer * strides[axis] + inner + outer];
    for (int j = 0; j < SIDE; j++, cells += outer, packed += SIDE) {
        for (int64_t i = 0; packs && i < SIDE; i++)
            packed[i] = cells[i * inner];
        for (int64_t i = 0; !packs && i < SIDE; i++)
            cells[i * inner] = packed[i];
    }
}

static void exchange(struct drill *drill)
{
    struct team *team = drill->team;
    const struct halo *halo = drill->context;
    for (int64_t face = 0; face < FACES; face++) {
        const int peer = neighbour(halo, (int)face), opposite = (int)face ^ 1;
        double *sent = halo->sent + face * FACE;
        move_face(halo, (int)face, sent, true);
        if (peer == team->rank) {
            memcpy(halo->received + (face ^ 1) * FACE, sent, (size_t)drill->bytes);
        } else {
            team_receive(team, peer, opposite, halo->received + face * FACE, drill->bytes);
            team_send(team, peer, (int)face, sent, drill->bytes);
        }
    }
    team_wait_among_all(team);
    for (int64_t face = 0; face < FACES; face++)
        move_face(halo, (int)face, halo->received + face * FACE, false);
}

/* What a cell or ghost should hold, by its place in the whole grid. It counts its ghostly axes. */
static double value_at(const struct drill *drill, int cell, int *ghostly)
{
    const struct halo *halo = drill->context;
    uint64_t value = drill->seed % 16;
    *ghostly = 0;
    for (int axis = 0; axis < AXES; axis++, cell /= PADDED) {
        const int local = cell % PADDED - 1, length = halo->ranks[axis] * SIDE;
        *ghostly += local < 0 || local == SIDE;
        value = value * (uint64_t)length +
                (uint64_t)((halo->place[axis] * SIDE + local + length) % length);
    }
    return (double)value;
}

static void fill_cube(struct drill *drill)
{
    const struct halo *halo = drill->context;
    for (int cell = 0, ghostly = 0; cell < PADDED * PADDED * PADDED; cell++) {
        const double value = value_at(drill, cell, &ghostly);
        halo->cube[cell] = ghostly ? -1 : value;
    }
}

static bool holds_ghosts(struct drill *drill)
{
    const struct halo *halo = drill->context;
    bool is_right = true;
    for (int cell = 0, ghostly = 0; cell < PADDED * PADDED * PADDED; cell++) {
        const double value = value_at(drill, cell, &ghostly);
        is_right &= halo->cube[cell] == (ghostly > 1 ? -1 : value);
    }
    return is_right;
}

void pattern_halo(struct team *team, double seconds)
{
    static const struct drill_kind kind = {fill_cube, exchange, holds_ghosts};
    struct halo halo = {.sent = (void *)team->out, .received = (void *)team->in};
    halo.cube = &halo.received[(int64_t)FACES * FACE];
    shape_grid(team->ranks, halo.ranks);
    for (int axis = 0, rest = team->rank; axis < AXES; rest /= halo.ranks[axis++])
        halo.place[axis] = rest % halo.ranks[axis];

    const int64_t bytes = FACE * sizeof(double);
    drill_curve((struct drill){.kind = &kind, .team = team, .peer = EVERY_RANK, .context = &halo},
                (struct curve){"pattern.halo", &bytes, 1, NULL}, seconds);
}
