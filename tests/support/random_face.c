#include "support/random_face.h"

#include "base/random.h"
#include "support/graph_mix.h"

#include <stdlib.h>

enum { ELEMENT = sizeof(uint64_t) };

struct maker {
    const sluice_tile *tile;
    uint64_t *random;
    sluice_layout *element;
    struct random_face face;
};

static int64_t below(struct maker *maker, int64_t limit)
{
    return random_below(maker->random, (int)limit);
}

static void append(struct maker *maker, int64_t row, int64_t col)
{
    const uint64_t *from = maker->tile->data;
    sluice_tile *packed = &maker->face.packed;
    ((uint64_t *)packed->data)[packed->rows++] = from[row + col * maker->tile->ld];
}

static sluice_status make_box(struct maker *maker)
{
    const int64_t whole[] = {maker->tile->rows, maker->tile->cols};
    int64_t starts[2];
    int64_t sizes[2];
    for (int axis = 0; axis < 2; axis++) {
        starts[axis] = below(maker, whole[axis]);
        sizes[axis] = 1 + below(maker, whole[axis] - starts[axis]);
    }
    for (int64_t col = 0; col < sizes[1]; col++)
        for (int64_t row = 0; row < sizes[0]; row++)
            append(maker, starts[0] + row, starts[1] + col);
    return sluice_layout_box(2, whole, sizes, starts, maker->element, &maker->face.layout);
}

static sluice_status make_row_backwards(struct maker *maker)
{
    const sluice_tile *tile = maker->tile;
    const int64_t row = below(maker, tile->rows);
    const int64_t last = (row + (tile->cols - 1) * tile->rows) * ELEMENT;
    for (int64_t col = tile->cols - 1; col >= 0; col--)
        append(maker, row, col);

    sluice_layout *line = NULL;
    sluice_status status =
        sluice_layout_strided(tile->cols, 1, -tile->rows * ELEMENT, maker->element, &line);
    if (!status)
        status = sluice_layout_indexed(1, NULL, &last, line, &maker->face.layout);
    sluice_layout_destroy(line);
    return status;
}

static sluice_status make_list(struct maker *maker)
{
    enum { MOST = 40 };
    const sluice_tile *tile = maker->tile;
    const int64_t elements = tile->rows * tile->cols;
    const int64_t count = 1 + below(maker, elements < MOST ? elements : MOST);
    int64_t offsets[MOST];
    while (maker->face.packed.rows < count) {
        const int64_t at = below(maker, elements);
        offsets[maker->face.packed.rows] = at * ELEMENT;
        if (graph_is_inside(tile, at % tile->rows, at / tile->rows))
            append(maker, at % tile->rows, at / tile->rows);
    }
    return sluice_layout_indexed(count, NULL, offsets, maker->element, &maker->face.layout);
}

struct random_face random_face_of(const sluice_tile *tile, uint64_t *random)
{
    static sluice_status (*const kinds[])(struct maker *) = {make_list, make_box,
                                                             make_row_backwards};
    struct maker maker = {.tile = tile, .random = random, .face.packed.cols = 1};
    maker.face.packed.data = malloc((size_t)(tile->rows * tile->cols * ELEMENT));
    if (!maker.face.packed.data || sluice_layout_bytes(ELEMENT, &maker.element) ||
        kinds[tile->part ? 0 : below(&maker, 3)](&maker))
        abort();
    sluice_layout_destroy(maker.element);
    return maker.face;
}

void random_face_free(struct random_face face)
{
    sluice_layout_destroy(face.layout);
    free(face.packed.data);
}
