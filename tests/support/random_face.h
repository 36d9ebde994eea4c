/* Random faces of a tile of 8-byte elements, with what they must pack to. */
#ifndef SLUICE_TESTS_RANDOM_FACE_H
#define SLUICE_TESTS_RANDOM_FACE_H

#include <sluice/data.h>
#include <sluice/layout.h>

struct random_face {
    sluice_layout *layout;
    sluice_tile packed; /* copied element by element, without the layout */
};

/* A box, a line that runs backwards, or a list. It is no larger than the tile, and in its part. */
struct random_face random_face_of(const sluice_tile *tile, uint64_t *random);
void random_face_free(struct random_face face);

#endif
