/* NumPy's format: a magic string, a version, a Python dictionary, and then the elements. */
#include "io/formats.h"

#include "base/number.h"
#include "base/scratch.h"
#include "base/status.h"
#include "io/buffer.h"
#include "io/bytes.h"
#include "io/draft.h"
#include "io/numeral.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_HEADER = 1024 * 1024, COPY_BYTES = BUFFER_SIZE(256 * 1024, 64) };

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

static sluice_status fail_header(const struct array *array, const char *key)
{
    return sluice_fail(SLUICE_EINPUT, "%s: the .npy header has no valid '%s'", array->name, key);
}

/* Where the value of `key` starts, or at the end of the dictionary if it has none. */
static char *find_value(char *dictionary, const char *key)
{
    for (char *at = strstr(dictionary, key); at; at = strstr(at + 1, key)) {
        char *after = at + strlen(key);
        if (at > dictionary && strchr("'\"", at[-1]) && *after == at[-1] &&
            *skip_blanks(after + 1) == ':')
            return skip_blanks(skip_blanks(after + 1) + 1);
    }
    return strchr(dictionary, '\0');
}

static const char *describe_kind(char kind)
{
    switch (kind) {
    case 'O':
        return "Python objects";
    case 'S':
    case 'U':
        return "strings";
    case 'M':
    case 'm':
        return "dates or times";
    case 'f':
    case 'c':
        return "numbers in extended precision";
    default:
        return "values of an unknown type";
    }
}

static sluice_status parse_element(const char *text, struct array *array)
{
    if (*text == '[')
        return sluice_fail(SLUICE_EINPUT, "%s holds a structured array; save one of plain numbers",
                           array->name);
    const char *close = *text == '\'' || *text == '"' ? strchr(text + 1, *text) : NULL;
    if (!close || close - text < 3)
        return fail_header(array, "descr");

    const char *type = text + 1;
    const char *kind = type + (strchr("<>|=", *type) != NULL);
    char *end = NULL;
    array->element.kind = *kind;
    array->element.size = (int)clamp64(strtol(kind + 1, &end, 10), 0, INT16_MAX);
    array->element.swapped = (*type == '<' || *type == '>') && *type != native_order;
    if (end != close || !element_is_known(array->element))
        return sluice_fail(SLUICE_EINPUT, "%s holds %s ('%.*s'); convert them to float64",
                           array->name, describe_kind(*kind), (int)min64(close - type, 20), type);
    return SLUICE_OK;
}

static sluice_status parse_order(const char *text, struct array *array)
{
    array->row_major = !strncmp(text, "False", 5);
    if (!array->row_major && strncmp(text, "True", 4) != 0)
        return fail_header(array, "fortran_order");
    return SLUICE_OK;
}

static sluice_status parse_shape(char *text, struct array *array)
{
    int64_t sizes[2] = {1, 1};
    int count = 0;
    if (*text != '(')
        return fail_header(array, "shape");
    for (text = skip_blanks(text + 1); *text != ')'; count++) {
        if (!is_digit(*text))
            return fail_header(array, "shape");
        errno = 0;
        sizes[count % 2] = strtoll(text, &text, 10);
        text = skip_blanks(text + (*text == 'L')); /* Python 2 marked long integers */
        if (errno || (*text != ',' && *text != ')'))
            return fail_header(array, "shape");
        text = skip_blanks(text + (*text == ','));
    }
    if (count > 2)
        return sluice_fail(SLUICE_EINPUT, "%s holds an array of %d dimensions; a matrix has 2",
                           array->name, count);
    array->rows = sizes[0];
    array->cols = sizes[1];
    array->is_vector = count == 1;
    return array_check_shape(array);
}

static sluice_status parse_dictionary(const char *bytes, int64_t length, struct array *array)
{
    char *dictionary = strndup(bytes, (size_t)length);
    if (!dictionary)
        return fail_memory("the header of a file");
    sluice_status status = parse_element(find_value(dictionary, "descr"), array);
    if (!status)
        status = parse_order(find_value(dictionary, "fortran_order"), array);
    if (!status)
        status = parse_shape(find_value(dictionary, "shape"), array);
    free(dictionary);
    return status;
}

static sluice_status take_header_bytes(struct source *source, int64_t count, struct array *array,
                                       const char **bytes)
{
    int64_t got = 0;
    const sluice_status status = source_take(source, count, bytes, &got);
    array->offset += got;
    if (!status && got < count)
        return sluice_fail(SLUICE_EINPUT,
                           "%s is truncated: it ends inside its header, after %" PRId64 " bytes",
                           array->name, array->offset);
    return status;
}

static sluice_status read_header(struct source *source, struct array *array)
{
    const char *bytes = NULL;
    sluice_status status = take_header_bytes(source, 8, array, &bytes);
    if (status)
        return status;
    const int version = (unsigned char)bytes[6];
    if (version < 1 || version > 3)
        return sluice_fail(SLUICE_EINPUT, "%s has .npy version %d; Sluice reads versions 1 to 3",
                           array->name, version);

    const int width = version == 1 ? 2 : 4;
    status = take_header_bytes(source, width, array, &bytes);
    if (status)
        return status;
    int64_t length = 0;
    for (int k = width - 1; k >= 0; k--)
        length = length << 8 | (unsigned char)bytes[k];
    if (length > LONGEST_HEADER)
        return sluice_fail(SLUICE_EINPUT,
                           "%s declares an .npy header of %" PRId64 " bytes; the limit is 1 MiB",
                           array->name, length);

    status = take_header_bytes(source, length, array, &bytes);
    return status ? status : parse_dictionary(bytes, length, array);
}

static sluice_status check_length(const struct array *array, int64_t length)
{
    const int64_t expected = array->offset + array_bytes(array);
    if (length == expected)
        return SLUICE_OK;
    return sluice_fail(SLUICE_EINPUT,
                       "%s is %s: an array of %" PRId64 " x %" PRId64 " needs %" PRId64
                       " bytes, but the file has %" PRId64,
                       array->name, length < expected ? "truncated" : "longer than its one array",
                       array->rows, array->cols, expected, length);
}

static sluice_status use_in_place(const struct source *source, struct array *array)
{
    struct stat facts;
    array->fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    if (array->fd < 0 || fstat(array->fd, &facts))
        return fail_errno(SLUICE_EINPUT, "cannot read %s", array->name);
    return check_length(array, facts.st_size);
}

static sluice_status unpack(struct source *source, const char *scratch, struct array *array)
{
    const int64_t expected = array->offset + array_bytes(array);
    if (expected > source_most_bytes(source))
        return sluice_fail(SLUICE_EINPUT,
                           "%s is truncated: an array of %" PRId64 " x %" PRId64 " needs %" PRId64
                           " bytes, but the file unpacks to at most %" PRId64,
                           array->name, array->rows, array->cols, expected,
                           source_most_bytes(source));

    int64_t length = array->offset;
    sluice_status status = scratch_open(scratch, &array->fd);
    for (int64_t got = COPY_BYTES; !status && got == COPY_BYTES; length += got) {
        const char *bytes = NULL;
        status = source_take(source, COPY_BYTES, &bytes, &got);
        if (!status && length < expected && write_at(array->fd, bytes, got, length))
            status = fail_scratch(array->name, scratch);
    }
    return status ? status : check_length(array, length);
}

sluice_status npy_load(struct source *source, const char *scratch, struct array *array)
{
    const sluice_status status = read_header(source, array);
    if (status)
        return status;
    return source_is_gzipped(source) ? unpack(source, scratch, array) : use_in_place(source, array);
}

void npy_print_header(const struct array *array, char header[NPY_HEADER_BYTES + 1])
{
    enum { PREFIX_BYTES = 10, LENGTH = NPY_HEADER_BYTES - PREFIX_BYTES };
    char cols[24] = "", dictionary[LENGTH];
    if (!array->is_vector)
        snprintf(cols, sizeof cols, " %" PRId64, array->cols);
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }", native_order,
             array->element.kind, array->element.size,
             array->rows > 1 && array->cols > 1 ? "True" : "False", array->rows, cols);
    snprintf(header, NPY_HEADER_BYTES + 1, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, LENGTH, 0, LENGTH - 1,
             dictionary);
}
