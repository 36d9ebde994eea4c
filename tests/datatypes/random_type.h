/*
 * Seeded random nested MPI datatypes, from every constructor: with negative strides, empty parts,
 * extents below the size and misaligned fields. Each comes with a naive type map, which takes
 * nothing from MPI but the extents of the parts. Compile it with either MPI.
 */
#ifndef SLUICE_TESTS_RANDOM_TYPE_H
#define SLUICE_TESTS_RANDOM_TYPE_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { RANDOM_TYPE_TEXT = 2048 };

/* `count` items of a committed type. All else describes them together, as offsets from the base. */
struct random_type {
    MPI_Datatype handle;
    int count;
    int64_t size;         /* packed bytes: up to about 200 KB, and sometimes 0 */
    int64_t *map;         /* where each of them lies */
    int64_t first, end;   /* the map lies between these, and `first` may be negative */
    bool overlaps;        /* a byte is listed twice, so that nothing may be received into it */
    bool may_mislead_mpi; /* it is of a kind that this MPI is known to get wrong at times */
    char text[RANDOM_TYPE_TEXT]; /* how it was built, from the inside out */
};

/* Ranks of one MPI get the same type from the same seed. */
void random_type_make(uint64_t seed, struct random_type *out);

/* The same, among the types that do not overlap and on which this MPI agrees with the map. */
void random_type_make_receivable(uint64_t seed, struct random_type *out);

/* Whether MPI_Pack follows the map. */
bool random_type_mpi_is_right(const struct random_type *type);

void random_type_free(struct random_type *type);

#endif
