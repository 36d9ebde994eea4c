#include "io/source.h"

#include "base/number.h"
#include "base/status.h"
#include "io/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = BUFFER_SIZE(256 * 1024, 64), LONGEST_LINE_MIB = 64 };
enum { UNITS_AT_ONCE = BUFFER_SIZE(8 * 1024, 8) }; /* of UTF-16 */
enum { DEFLATE_RATIO = 1032 };                     /* at best, 258 bytes in 2 bits */

sluice_status source_open(struct source *source, int fd, const char *name)
{
    *source = (struct source){.name = name, .fd = fd, .capacity = FIRST_CAPACITY};
    const int copy = lseek(fd, 0, SEEK_SET) ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return fail_errno(SLUICE_EINPUT, "cannot read %s", name);

    source->file = gzdopen(copy, "rb");
    if (!source->file)
        close(copy);
    source->buffer = calloc(FIRST_CAPACITY + 1, 1);
    if (!source->file || !source->buffer)
        return fail_memory("reading a file");
    gzbuffer(source->file, FIRST_CAPACITY / 4);
    return SLUICE_OK;
}

void source_close(struct source *source)
{
    if (source->file)
        gzclose(source->file);
    free(source->buffer);
}

bool source_is_gzipped(const struct source *source)
{
    return !gzdirect(source->file);
}

sluice_status source_rewind(struct source *source)
{
    if (gzrewind(source->file))
        return fail_errno(SLUICE_EINPUT, "cannot read %s again", source->name);
    source->next = source->end = source->line = 0;
    source->exhausted = source->after_return = source->has_failed = false;
    source->buffer[0] = '\0';
    return SLUICE_OK;
}

int64_t source_most_bytes(const struct source *source)
{
    struct stat facts;
    if (fstat(source->fd, &facts) || facts.st_size > INT64_MAX / DEFLATE_RATIO)
        return INT64_MAX;
    return facts.st_size * (source_is_gzipped(source) ? DEFLATE_RATIO : 1);
}

static sluice_status check_zlib(const struct source *source)
{
    int code = Z_OK;
    gzerror(source->file, &code);
    switch (code) {
    case Z_OK:
        return SLUICE_OK;
    case Z_ERRNO:
        errno = source->error_number;
        return fail_errno(SLUICE_EINPUT, "cannot read %s", source->name);
    case Z_MEM_ERROR:
        return fail_memory("gunzipping a file");
    case Z_BUF_ERROR:
        return sluice_fail(SLUICE_EINPUT, "%s is truncated: its gzip stream ends early",
                           source->name);
    default:
        return sluice_fail(SLUICE_EINPUT, "%s is damaged: its gzip stream is not valid",
                           source->name);
    }
}

/* Fill the room after the unread bytes, and return how many came. `*is_last` if no more will. */
static int64_t read_more(struct source *source, bool *is_last)
{
    char *to = source->buffer + source->end;
    const int64_t room = source->capacity - source->end;
    if (source->encoding == PLAIN_BYTES) {
        const int got = gzread(source->file, to, (unsigned)room);
        *is_last = got < room;
        return max64(got, 0);
    }
    int64_t length = 0;
    for (*is_last = false; !*is_last && room - length >= UTF8_BYTES_A_UNIT;) {
        unsigned char units[2 * UNITS_AT_ONCE];
        const int64_t wanted = 2 * min64((room - length) / UTF8_BYTES_A_UNIT, UNITS_AT_ONCE);
        const int got = gzread(source->file, units, (unsigned)wanted);
        *is_last = got < wanted;
        length += utf16_convert(source->encoding, units, got, to + length);
    }
    return length;
}

/* Read on, keeping the unread bytes. The buffer grows if they fill it. */
static sluice_status refill(struct source *source)
{
    if (source->has_failed)
        return check_zlib(source);
    const int64_t kept = source->end - source->next;
    memmove(source->buffer, source->buffer + source->next, (size_t)kept);
    source->next = 0;
    source->end = kept;
    source->buffer[kept] = '\0';
    if (source->capacity - kept < UTF8_BYTES_A_UNIT) {
        char *larger = realloc(source->buffer, (size_t)(2 * source->capacity + 1));
        if (!larger)
            return fail_memory("a line of a file");
        source->buffer = larger;
        source->capacity *= 2;
    }

    bool is_last = false;
    const int64_t got = read_more(source, &is_last);
    source->error_number = errno;
    const sluice_status status = check_zlib(source);
    source->has_failed = status != SLUICE_OK;
    source->exhausted = !status && is_last;
    source->end += status ? 0 : got;
    source->buffer[source->end] = '\0';
    return status;
}

sluice_status source_peek(struct source *source, int64_t wanted, const char **bytes, int64_t *got)
{
    sluice_status status = SLUICE_OK;
    while (!status && source->end - source->next < wanted && !source->exhausted)
        status = refill(source);
    *bytes = source->buffer + source->next;
    *got = min64(wanted, source->end - source->next);
    return status;
}

sluice_status source_take(struct source *source, int64_t wanted, const char **bytes, int64_t *got)
{
    const sluice_status status = source_peek(source, wanted, bytes, got);
    source->next += *got;
    return status;
}

/* Have a whole line in the buffer, and raise `*length` to where it ends. */
static sluice_status measure_line(struct source *source, int64_t *length)
{
    for (;;) {
        if (source->after_return && source->next < source->end) {
            source->next += source->buffer[source->next] == '\n';
            source->after_return = false;
        }
        *length += (int64_t)strcspn(source->buffer + source->next + *length, "\r\n");
        if (*length >= LONGEST_LINE_MIB * MIB)
            return source_fail(source, "a line must be shorter than %d MiB; use an .npy file",
                               LONGEST_LINE_MIB);
        if (source->next + *length < source->end || source->exhausted)
            return SLUICE_OK;
        const sluice_status status = refill(source);
        if (status)
            return status;
    }
}

sluice_status source_line(struct source *source, char **line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    int64_t length = 0;
    *line = NULL;
    source->line++;
    const sluice_status status = measure_line(source, &length);
    if (status)
        return status;
    if (source->next == source->end) {
        source->line--;
        return SLUICE_OK;
    }

    char *start = source->buffer + source->next;
    source->next += length;
    if (source->next < source->end) {
        if (!start[length])
            return source_fail(source,
                               "binary data; expected .npy, Matrix Market or delimited text");
        source->after_return = start[length] == '\r';
        start[length] = '\0';
        source->next++;
    } else {
        source->ends_in_a_word = start[length - 1] != ' ' && start[length - 1] != '\t';
    }
    *line = strncmp(start, byte_order_mark, 3) ? start : start + 3;
    return SLUICE_OK;
}

bool source_take_lines(struct source *source, int64_t least, const char **bytes, int64_t *got)
{
    int64_t length = least;
    if (source_peek(source, least + 2, bytes, got) || *got < least + 2 ||
        measure_line(source, &length) || source->next + length == source->end)
        return false;
    *bytes = source->buffer + source->next;
    *got = length + 1;
    source->next += *got;
    source->after_return = (*bytes)[length] == '\r';
    return true;
}

struct source source_of_lines(const char *name, int64_t line, char *bytes, int64_t count)
{
    struct source lines = {.name = name, .fd = -1, .end = count, .line = line, .exhausted = true};
    lines.buffer = bytes;
    return lines;
}

sluice_status source_fail(const struct source *source, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    status_vfail(SLUICE_EINPUT, format, args);
    va_end(args);
    return sluice_fail(SLUICE_EINPUT, "%s, line %" PRId64 ": %s", source->name, source->line,
                       sluice_error_message());
}
