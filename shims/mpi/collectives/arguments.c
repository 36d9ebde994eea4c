#include "collectives/arguments.h"

#include "wire.h"

#include <stdlib.h>

static const char no_memory[] = "no memory to describe its staged blocks";

/* So many bytes in a row, from `offset`. The stage owns the type. */
static bool make_type(struct stage *stage, int64_t bytes, MPI_Aint offset, MPI_Datatype *out)
{
    struct wire wire = {0};
    if (wire_open(bytes, &wire))
        return false;
    const int code = offset
                         ? REAL(Type_create_hindexed_block)(1, wire.count, &offset, wire.type, out)
                         : REAL(Type_contiguous)(wire.count, wire.type, out);
    wire_close(&wire);
    if (code)
        return false;
    const bool is_committed = !REAL(Type_commit)(out);
    stage->made_types[stage->made_type_count++] = *out;
    return is_committed;
}

static sluice_layout_shape element_of(const struct stage *stage)
{
    const struct piece *piece = stage->pieces;
    while (!piece->is_staged)
        piece++;
    return *sluice_layout_describe(piece->buffer.items.layout);
}

static const char *describe_elements(struct stage *stage, struct side *side)
{
    const sluice_layout_shape element = element_of(stage);
    side->base = stage->staging.memory;
    side->offsets.values = stage->offsets;
    for (int i = 0; side->shape == VARIED && i < stage->piece_count; i++) {
        const int64_t offset = stage->pieces[i].is_staged ? stage->pieces[i].at / element.size : 0;
        if (!numbers_hold(side->offsets, offset))
            return "its blocks together have more elements than an int counts";
        numbers_set(side->offsets, i, offset);
    }
    if (element.runs == 1 && element.first == 0 && element.extent == element.size)
        return NULL;
    return make_type(stage, element.size, 0, &side->type) ? NULL : no_memory;
}

static bool leaves_a_block(const struct stage *stage)
{
    for (int i = 0; i < stage->piece_count; i++)
        if (stage->pieces[i].buffer.bytes && !stage->pieces[i].is_staged)
            return true;
    return false;
}

static const char *describe_bytes(struct stage *stage, struct side *side)
{
    const struct side given = *side;
    stage->counts = calloc(stage->piece_count, sizeof(int64_t));
    stage->types = calloc(stage->piece_count, sizeof(MPI_Datatype));
    if (!stage->counts || !stage->types)
        return no_memory;
    side->counts.values = stage->counts;
    side->offsets.values = stage->offsets;
    side->types = stage->types;
    if (!leaves_a_block(stage))
        side->base = stage->staging.memory;

    for (int i = 0; i < stage->piece_count; i++) {
        const struct piece *piece = &stage->pieces[i];
        int64_t count = numbers_get(given.counts, i);
        int64_t offset = numbers_get(given.offsets, i);
        stage->types[i] = given.types[i];
        if (piece->is_staged) {
            count = piece->buffer.bytes;
            offset =
                (int64_t)((uintptr_t)stage->staging.memory - (uintptr_t)side->base) + piece->at;
            stage->types[i] = MPI_BYTE;
        }
        /* A type holds what an int cannot. */
        if (!numbers_hold(side->counts, count) || !numbers_hold(side->offsets, offset)) {
            if (!make_type(stage, count, offset, &stage->types[i]))
                return no_memory;
            count = 1;
            offset = 0;
        }
        numbers_set(side->counts, i, count);
        numbers_set(side->offsets, i, offset);
    }
    return NULL;
}

const char *arguments_for_stage(struct stage *stage, struct side *side)
{
    stage->offsets = calloc(stage->piece_count, sizeof(int64_t));
    stage->made_types = calloc(stage->piece_count, sizeof(MPI_Datatype));
    if (!stage->offsets || !stage->made_types)
        return no_memory;
    return side->shape == TYPED ? describe_bytes(stage, side) : describe_elements(stage, side);
}

void arguments_close(struct stage *stage)
{
    for (int i = 0; i < stage->made_type_count; i++)
        REAL(Type_free)(&stage->made_types[i]);
    free(stage->made_types);
    free(stage->types);
    free(stage->offsets);
    free(stage->counts);
}
