#include "engine/route.h"

#include <string.h>

static int64_t largest_share(const struct axis *axis)
{
    int64_t most = 0;
    for (int process = 0; process < axis->processes; process++)
        most = greater(most, axis_count(axis, process, axis->length));
    return most;
}

static struct route_end allocate_end(struct job *job, int64_t indices, int peers)
{
    return (struct route_end){job_allocate(job, indices, sizeof(int32_t)),
                              job_allocate(job, peers + 2, sizeof(int))};
}

struct route route_allocate(struct job *job, MPI_Comm comm, const struct axis *given,
                            int64_t length, int64_t tile)
{
    const struct axis tiled = {length, tile, tile, 0, given->processes, given->me, 0, 0};
    const int64_t most = greater(lesser(largest_share(given), length), largest_share(&tiled));
    return (struct route){.comm = comm,
                          .tiled = tiled,
                          .fitting = INT64_MAX,
                          .most = most,
                          .at_blocks = allocate_end(job, most, given->processes),
                          .at_tiles = allocate_end(job, most, given->processes)};
}

/* A counting sort by peer: `starts` is two places ahead while it counts, and one while it lists. */
static void note(struct route_end *end, int peer, int64_t index, bool is_counted)
{
    if (is_counted)
        end->indices[end->starts[peer + 1]++] = (int32_t)index;
    else
        end->starts[peer + 2]++;
}

static void visit(struct route *route, const struct axis *given, struct labels labels,
                  bool is_in_place, bool is_counted)
{
    for (int64_t i = 0; i < given->length; i++) {
        const int64_t position = labels.positions ? labels.positions[i] : labels.shift + i;
        const int from = axis_owner(given, i);
        const int to = axis_owner(&route->tiled, position);
        const int64_t source = axis_count(given, from, i);
        const int64_t target = axis_count(&route->tiled, to, position);
        const bool stays = is_in_place && from == to && source == target;
        route->is_idle &= stays;
        if (stays && target < route->fitting)
            continue;
        if (from == given->me)
            note(&route->at_blocks, to, source, is_counted);
        if (to == given->me)
            note(&route->at_tiles, from, target, is_counted);
    }
}

void route_plan(struct route *route, const struct axis *given, struct labels labels,
                bool is_in_place)
{
    const int peers = given->processes;
    route->tiled.length = labels.shift + given->length;
    route->is_idle = true;
    memset(route->at_blocks.starts, 0, (size_t)(peers + 2) * sizeof(int));
    memset(route->at_tiles.starts, 0, (size_t)(peers + 2) * sizeof(int));
    visit(route, given, labels, is_in_place, false);
    for (int peer = 2; peer < peers + 2; peer++) {
        route->at_blocks.starts[peer] += route->at_blocks.starts[peer - 1];
        route->at_tiles.starts[peer] += route->at_tiles.starts[peer - 1];
    }
    visit(route, given, labels, is_in_place, true);
}

static int32_t position_of(const struct axis *tiled, int process, int64_t local)
{
    return (int32_t)((local / tiled->block * tiled->processes + process) * tiled->block +
                     local % tiled->block);
}

struct labels route_staying_labels(const struct route *route, const struct axis *given,
                                   int32_t positions[])
{
    const struct axis *tiled = &route->tiled;
    const int64_t length = given->length;
    int host = 0; /* the first process with room, and its first free index */
    int64_t vacancy = axis_count(given, host, length);
    for (int64_t i = 0; i < length; i++) {
        const int owner = axis_owner(given, i);
        const int64_t local = axis_count(given, owner, i);
        if (local < axis_count(tiled, owner, length)) {
            positions[i] = position_of(tiled, owner, local);
            continue;
        }
        while (vacancy >= axis_count(tiled, host, length))
            vacancy = axis_count(given, ++host, length);
        positions[i] = position_of(tiled, host, vacancy++);
    }
    return (struct labels){positions, 0};
}
