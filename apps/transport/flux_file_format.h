/* Both formats are a head, each group's doubles in the order (z, y, x), and a tail. */
#ifndef TRANSPORT_FLUX_FILE_FORMAT_H
#define TRANSPORT_FLUX_FILE_FORMAT_H

#include "problem.h"

#include <stddef.h>

struct flux_frame {
    char *head; /* the caller frees it */
    size_t head_bytes;
    const char *tail;
    size_t count_bytes;  /* before each group stands its size, in so many bytes: 0 or 8 */
    int64_t group_bytes; /* of the doubles alone */
};

/* The frame of the format that `path` ends in. */
sluice_status flux_frame_create(const char *path, const struct problem *problem,
                                struct flux_frame *out);

/* Where a group starts, with its count. After the last group comes the tail. */
static inline int64_t flux_frame_offset(const struct flux_frame *frame, int group)
{
    return (int64_t)frame->head_bytes + group * ((int64_t)frame->count_bytes + frame->group_bytes);
}

#endif
