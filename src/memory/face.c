#include "memory/face.h"

#include "base/number.h"
#include "base/status.h"
#include "memory/grant.h"
#include "memory/move.h"

#include <stdio.h>

/* Those of a step or two of a stencil with a few blocks a worker, in a small part of the budget. */
enum { FACES_IN_FLIGHT = 256, FACES_A_WORKER = 64, SLACK_SHARE = 8 };

sluice_tile face_shape(const sluice_tile *tile, const sluice_layout *layout)
{
    const int64_t rows =
        sluice_layout_describe(layout)->size / (int64_t)sluice_type_size(tile->type);
    return (sluice_tile){.rows = rows,
                         .cols = 1,
                         .ld = rows,
                         .first_row = tile->first_row,
                         .first_col = tile->first_col,
                         .type = tile->type};
}

void face_allow_slack(struct memory *memory, int64_t bytes)
{
    struct tier *host = &memory->host;
    const int64_t faces = FACES_IN_FLIGHT + FACES_A_WORKER * memory->workers;
    const int64_t block = round_up(bytes, tier_alignment(host, bytes));
    host->slack_bytes =
        max64(host->slack_bytes, min64(block, host->budget / SLACK_SHARE / faces) * faces);
}

/* `place` if the claims could fit there, and else the host. */
static int place_with_room(struct memory *memory, int place, const struct claim claims[], int count)
{
    return grant_check(memory, place, claims, count) ? HOST : place;
}

/* A memory that has the value, the reader's if possible; else the one that loads it best. */
static int choose_source(struct memory *memory, struct datum *tile, int reader)
{
    if (datum_is_valid_at(tile, reader))
        return reader;
    for (int place = HOST; place < memory->gpu_count; place++)
        if (datum_is_valid_at(tile, place))
            return place;
    const struct copy *array = datum_laid_out_array(tile);
    return array ? place_with_room(memory, array->place, &(struct claim){.datum = tile}, 1) : HOST;
}

/* A face crosses the bus as it is packed. One for another GPU is copied from there later. */
static int choose_target(struct memory *memory, int source, int reader, const struct claim both[2])
{
    if (source == HOST || reader == HOST)
        return reader;
    struct device *device = memory->gpus[reader]->device;
    if (source != reader && !device->ops->reaches(device, memory->gpus[source]->device))
        return HOST;
    return place_with_room(memory, source, both, 2);
}

/* Across the bus the GPU goes first, since it evicts to the host, and never the reverse. */
static sluice_status grant_both(struct memory *memory, int source, int target, struct claim both[2])
{
    if (source == target)
        return grant(memory, source, both, 2);
    const int on_gpu = source == HOST;
    const sluice_status status = grant(memory, on_gpu ? target : source, &both[on_gpu], 1);
    return status ? status : grant(memory, HOST, &both[!on_gpu], 1);
}

/* A layout counts in packed columns, so a tile with gaps is first copied to a datum without. */
static sluice_status plan_through_a_copy(struct memory *memory, struct copy *array,
                                         sluice_layout *layout, struct datum *face, int place)
{
    struct copy *slots[MAX_GPUS - DISK];
    struct datum packed;
    struct claim claim = {.datum = &packed, .writes = true};
    sluice_status status = datum_init(memory, &packed, &array->view, NULL, slots);
    if (!status)
        status = grant(memory, place_with_room(memory, array->place, &claim, 1), &claim, 1);
    if (!status)
        status = move_plan(memory, array, claim.copy);
    if (!status)
        status = face_plan(memory, &packed, layout, face, place);

    char cause[MESSAGE_CAPACITY]; /* releasing may run tasks, which clear the message */
    if (status)
        snprintf(cause, sizeof cause, "%s", sluice_error_message());
    datum_destroy(memory, &packed);
    return status ? sluice_fail(status, "%s", cause) : SLUICE_OK;
}

sluice_status face_plan(struct memory *memory, struct datum *tile, sluice_layout *layout,
                        struct datum *face, int place)
{
    const int source = choose_source(memory, tile, place);
    if (tile->copies[source] && copy_has_gaps(tile->copies[source]))
        return plan_through_a_copy(memory, tile->copies[source], layout, face, place);

    struct claim both[] = {{.datum = tile, .reads = true}, {.datum = face, .writes = true}};
    const sluice_status status =
        grant_both(memory, source, choose_target(memory, source, place, both), both);
    return status ? status : move_plan_face(memory, both[0].copy, layout, both[1].copy);
}
