/* The content of a regular file, gunzipped if need be, as bytes or as lines. */
#ifndef SLUICE_IO_SOURCE_H
#define SLUICE_IO_SOURCE_H

#include "io/utf16.h"

#include <sluice/status.h>
#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

struct source {
    const char *name;
    int fd; /* borrowed */
    gzFile file;
    enum encoding encoding; /* UTF-16 is read as UTF-8; after setting it, rewind */
    char *buffer;           /* the bytes from `next` to `end` are unread, and a NUL follows them */
    int64_t next, end, capacity;
    int64_t line; /* the number of the last line returned, from 1 */
    bool exhausted, after_return;
    bool has_failed;     /* so the bytes that are buffered are the last */
    int error_number;    /* of that failure */
    bool ends_in_a_word; /* the last line has no ending, nor a blank after its last word */
};

/* Close it whatever this returns. */
sluice_status source_open(struct source *source, int fd, const char *name);
void source_close(struct source *source);

bool source_is_gzipped(const struct source *source);
sluice_status source_rewind(struct source *source);

/* The content is no longer than this, which is exact unless the file is gzipped. */
int64_t source_most_bytes(const struct source *source);

/* Look at the next `wanted` bytes, or all that are left. They are valid until the next call. */
sluice_status source_peek(struct source *source, int64_t wanted, const char **bytes, int64_t *got);
/* As source_peek(), and pass over them. */
sluice_status source_take(struct source *source, int64_t wanted, const char **bytes, int64_t *got);

/* The next line without its ending, or NULL after the last. It is the caller's until the next. */
sluice_status source_line(struct source *source, char **line);

/*
 * Pass over the next lines, up to the first ending after `least` bytes, but do not count them.
 * If there is no such ending, or a fault, it returns false and leaves them to source_line().
 */
bool source_take_lines(struct source *source, int64_t least, const char **bytes, int64_t *got);

/* Lines in memory, which come after line number `line` of a file. A NUL follows them. */
struct source source_of_lines(const char *name, int64_t line, char *bytes, int64_t count);

/* SLUICE_EINPUT, with a message that starts with the file's name and the number of the line. */
sluice_status source_fail(const struct source *source, const char *format, ...) SLUICE_PRINTF(2, 3);

#endif
