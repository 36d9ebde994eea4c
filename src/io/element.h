/* The ways in which a file stores one number, and their conversion to a tile's type. */
#ifndef SLUICE_IO_ELEMENT_H
#define SLUICE_IO_ELEMENT_H

#include <sluice/data.h>
#include <stdbool.h>

struct element {
    char kind;    /* NumPy's letter: b, i, u, f or c */
    int size;     /* bytes, of both parts if it is complex */
    bool swapped; /* its byte order is not this machine's */
};

/* A real or complex number in double precision. */
struct value {
    double re, im;
};

/* How `type` is stored in memory; `kind` is 0 unless the type is real or complex. */
struct element element_of(sluice_type type);

bool element_is_known(struct element element);
bool element_is(struct element element, sluice_type type);

/* The type that suits the element's values. */
sluice_type element_type(struct element element);

/* Convert `count` aligned elements, which it may overwrite. Complex ones need a complex `type`. */
void element_convert(struct element element, void *from, sluice_type type, void *to, int64_t count);

#endif
