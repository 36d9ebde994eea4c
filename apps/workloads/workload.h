/*
 * The message of an application, in three forms that must agree: the steps that build its MPI
 * datatype, the layout that the same steps give, and the loops that its author would write.
 */
#ifndef WORKLOADS_WORKLOAD_H
#define WORKLOADS_WORKLOAD_H

#include <sluice/layout.h>
#include <stdbool.h>
#include <stddef.h>

enum { MESSAGES = 26 }; /* of an exchange: the faces, edges and corners of a box */
enum { MOST_SIZES = 4, MOST_STEPS = 8, MOST_MEMBERS = 8, MOST_LISTS = 2 };

/* A call of the MPI constructor of that name. It names earlier steps by their numbers. */
struct step {
    enum {
        STEP_FLOAT,
        STEP_DOUBLE,
        STEP_CONTIGUOUS,
        STEP_VECTOR,
        STEP_HVECTOR,
        STEP_INDEXED_BLOCK,
        STEP_SUBARRAY,
        STEP_RESIZED,
        STEP_STRUCT
    } kind;
    int element, count, length;
    int64_t stride;                  /* in elements for STEP_VECTOR, else in bytes; or the extent */
    const int *indices;              /* in blocks */
    int sizes[3], box[3], starts[3]; /* the first index runs fastest */
    int members[MOST_MEMBERS];
    int64_t offsets[MOST_MEMBERS];
};

struct workload;

/* `items` is the message's origin in its array. */
struct loops {
    void (*pack)(const struct workload *workload, char *items, char *packed);
    void (*unpack)(const struct workload *workload, char *items, char *packed);
};

struct family {
    const char *name;
    const char *size_names[MOST_SIZES];
    enum { STRIDED, INDEXED, TRANSPOSE } kind;
    /* Add the steps, and set `array_bytes` and `blocks`. */
    void (*define)(struct workload *workload);
    const struct loops *loops;
    /* An indexed family's sizes are the lengths of this many arrays, and then of their lists. */
    int lists;
};

struct workload {
    const struct family *family;
    int sizes[MOST_SIZES];
    char name[32], parameters[80];
    int *lists[MOST_LISTS]; /* distinct, unsorted, and the same in every run */

    struct step steps[MOST_STEPS]; /* the last one is the message */
    int step_count;
    sluice_layout *layout;

    int64_t blocks, packed_bytes;
    int64_t array_bytes, origin;
    int64_t pitch; /* MESSAGES messages that lie this far apart share no byte */
};

/* Destroy it after a failure too. */
sluice_status workload_create(const struct family *family, const int sizes[MOST_SIZES],
                              struct workload *out);
void workload_destroy(struct workload *workload);

/* For a family's `define`. Returns the step's number. */
int workload_add(struct workload *workload, struct step step);

/* Whether MESSAGES of it are few enough bytes to be exchanged in a benchmark. */
static inline bool workload_suits_exchange(const struct workload *workload)
{
    return workload->packed_bytes <= 4 << 20;
}

#endif
