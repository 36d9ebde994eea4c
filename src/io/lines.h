/*
 * Parsing text on many threads, with a parser that is written for one.
 *
 * A parser takes a line at a time, and turns it into numbers. Copies of it try the pieces of text
 * ahead. A copy's numbers count only if it met no fault and changed nothing in itself but
 * `records`, and if the parser has not changed meanwhile. Else the parser reads that piece again.
 * So values and messages are those of one thread.
 */
#ifndef SLUICE_IO_LINES_H
#define SLUICE_IO_LINES_H

#include "io/source.h"

#include <sluice/task.h>

/* The threads that take the slices of `task`. Without a task, the caller runs them all. */
struct crew {
    sluice_task *task;
    int threads;
};

struct numbers {
    double *values;
    int64_t count, capacity;
};

sluice_status numbers_grow(struct numbers *numbers);

/* Append a few. */
static inline sluice_status numbers_add(struct numbers *numbers, const double values[], int count)
{
    const sluice_status status =
        numbers->count + count > numbers->capacity ? numbers_grow(numbers) : SLUICE_OK;
    for (int k = 0; !status && k < count; k++)
        numbers->values[numbers->count++] = values[k];
    return status;
}

/* The first member of a format's parser, which is copied and compared as bytes. */
struct parser {
    struct source *source;   /* of the line */
    struct numbers *numbers; /* where its numbers go */
    int64_t records;         /* such as rows; it may be compared only with `most_records` */
};

struct grammar {
    size_t parser_bytes;
    /* It runs in the C locale, and writes only to the parser, its numbers and the line. */
    sluice_status (*read_line)(struct parser *parser, char *line);
    /* It gets the numbers of whole lines, in the order of the file, on one thread at a time. */
    sluice_status (*store)(void *context, const double numbers[], int64_t count);
    void *context;
    int64_t most_records;
};

/* Parse the rest of the source. */
sluice_status lines_parse(struct source *source, const struct grammar *grammar,
                          struct parser *parser, struct crew crew);

#endif
