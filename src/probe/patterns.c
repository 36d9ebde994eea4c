/* The part "patterns", and its transpose of a square matrix that is spread by rows. */
#include "probe/patterns.h"

#include "probe/trials.h"

#include <math.h>

/* A rank's rows hold at most this many elements, in the first half of each buffer. */
enum { ELEMENTS = 1 << 19, PATCH = 16 };

/* The rows of a rank. */
static int64_t block_of(const struct team *team)
{
    return (int64_t)sqrt((double)ELEMENTS / team->ranks);
}

static double element(const struct drill *drill, int64_t row, int64_t col)
{
    return (double)((uint64_t)(row << 24 | col) + drill->seed);
}

static void fill_rows(struct drill *drill)
{
    const struct team *team = drill->team;
    const int64_t block = block_of(team), order = block * team->ranks;
    double *rows = (void *)team->out;
    for (int64_t i = 0; i < block; i++)
        for (int64_t j = 0; j < order; j++)
            rows[i * order + j] = element(drill, team->rank * block + i, j);
}

/* Pack each rank's square block transposed, exchange the blocks, and set them side by side. */
static void transpose(struct drill *drill)
{
    struct team *team = drill->team;
    const int64_t block = block_of(team), order = block * team->ranks;
    const double *rows = (void *)team->out;
    double *packed = (double *)(void *)team->out + ELEMENTS;
    double *result = (void *)team->in, *received = result + ELEMENTS;
    for (int64_t first = 0; first < block; first += PATCH)
        for (int64_t j = 0; j < order; j++)
            for (int64_t i = first; i < min64(first + PATCH, block); i++)
                packed[j * block + i] = rows[i * order + j];
    team_collect(team, WIRE_ALLTOALL, !drill->is_rehearsal, packed, received, drill->bytes);
    for (int64_t from = 0; from < team->ranks; from++)
        for (int64_t i = 0; i < block; i++)
            for (int64_t j = 0; j < block; j++)
                result[i * order + from * block + j] = received[(from * block + i) * block + j];
}

static bool holds_columns(struct drill *drill)
{
    const struct team *team = drill->team;
    const int64_t block = block_of(team), order = block * team->ranks;
    const double *rows = (const void *)team->in;
    bool is_right = true;
    for (int64_t i = 0; i < block; i++)
        for (int64_t j = 0; j < order; j++)
            is_right &= rows[i * order + j] == element(drill, j, team->rank * block + i);
    return is_right;
}

static void pattern_transpose(struct team *team, double seconds)
{
    static const struct drill_kind kind = {fill_rows, transpose, holds_columns};
    const int64_t block = block_of(team);
    struct drill drill = {.kind = &kind,
                          .team = team,
                          .peer = EVERY_RANK,
                          .bytes = block * block * (int64_t)sizeof(double)};
    team->test = "pattern.transpose";
    const struct spread times = drill_time(&drill, seconds);
    if (drill_leads(&drill))
        probe_record(team->probe, team_subject(team, EVERY_RANK, 0), BYTES_A_SECOND,
                     spread_as_rate(times, (double)drill.bytes * team->ranks * team->ranks));
}

sluice_status probe_patterns(struct probe *probe)
{
    struct team *team = probe->team;
    pattern_ep(team, 0.6 * probe->seconds);
    pattern_halo(team, 0.2 * probe->seconds);
    pattern_transpose(team, 0.2 * probe->seconds);
    return team->status;
}
