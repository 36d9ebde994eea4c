/* The queues behind streams. streams.c runs them by chance, and paced.c by the clock. */
#ifndef SLUICE_TESTS_CUDA_DOUBLE_QUEUE_H
#define SLUICE_TESTS_CUDA_DOUBLE_QUEUE_H

#include "cuda_double/machine.h"

enum { BUSY_MOST = 512 };

/* The first `count` operations of a stream; all zeros is always reached. */
struct point {
    CUstream stream;
    int64_t count;
};

struct operation {
    const char *name;
    void (*run)(void *args); /* NULL for a wait */
    struct point awaited;
    struct region regions[MAX_ACCESSES];
    int region_count;
    enum work_part part;
    struct timing {
        enum engine engine;
        int64_t ticket;   /* its place among all queued work */
        int64_t duration; /* in nanoseconds, as is the end */
        int64_t end;      /* 0 until it has started */
    } timing;
    struct operation *next;
    _Alignas(16) char args[];
};

struct CUstream_st {
    struct object object;
    int priority; /* the lower goes first */
    struct operation *first, *last;
    int64_t queued, finished;
    int64_t later_pieces; /* that are queued: they take no room in the driver's queue */
};

/* The streams that have work. */
extern CUstream busy[BUSY_MOST];
extern int busy_count;

static inline struct point end_of(CUstream stream)
{
    return (struct point){stream, stream->queued};
}

static inline bool reached(struct point point)
{
    return !point.stream || point.stream->finished >= point.count;
}

/* streams.c */

/* Run the stream's first operation, unless the GPU is due to crash, and remove it. */
void stream_finish_first(CUstream stream);

/* races.c */

/* Abort if work on another stream touches the same bytes, with no order between the two. */
void check_for_races(CUstream stream, const struct operation *newcomer);

/* paced.c */

/* Give the operation its timing, and take its arithmetic or copying away. */
void paced_adopt(struct operation *operation, const struct work *work);
/* Sleep until the point is reached. Other threads may take the lock meanwhile. */
void paced_wait(struct point point);

#endif
