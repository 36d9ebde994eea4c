#include "io/formats.h"

#include "base/number.h"
#include "io/numeral.h"

#include <string.h>

/* Files that people are likely to try, by their first bytes. */
static const struct {
    const char *magic, *what, *fix;
} foreign[] = {
    {"PK\3\4", "a zip archive, such as an .npz or .xlsx file", "save the matrix as .npy or .csv"},
    {"\xd0\xcf\x11\xe0", "an .xls workbook", "save the matrix as .csv"},
    {"\x89HDF", "an HDF5 file", "save the matrix as .npy"},
    {"MATLAB 5.0 MAT", "a MATLAB file", "save the matrix with writematrix"},
    {"MATLAB 7.3 MAT", "a MATLAB file", "save the matrix with writematrix"},
    {"BZh", "compressed with bzip2", "unpack it, or use gzip"},
    {"\3757zXZ", "compressed with xz", "unpack it, or use gzip"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it, or use gzip"},
    /* zlib 1.3.2 takes a file for gzip only from its fourth byte on. */
    {"\x1f\x8b", "gzipped twice, or truncated in its gzip header", "unpack it, or copy it again"},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"},
};

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* A banner that was missed would be a comment, and the entries after it a matrix of 3 columns. */
static sluice_status find_banner(struct source *source, char **banner)
{
    for (*banner = NULL;;) {
        char *line = NULL;
        const sluice_status status = source_line(source, &line);
        if (status || !line || !strchr("#%", *skip_blanks(line))) /* finds a blank line's NUL too */
            return status;
        if (market_is_banner(line)) {
            *banner = line;
            return SLUICE_OK;
        }
    }
}

static sluice_status load_text(struct source *source, const char *scratch, struct crew crew,
                               struct array *array)
{
    locale_t previous = NULL;
    sluice_status status = c_locale_enter(&previous);
    if (status)
        return status;
    char *banner = NULL;
    status = find_banner(source, &banner);
    c_locale_leave(previous);
    if (status)
        return status;
    return banner ? market_load(source, banner, scratch, crew, array)
                  : delimited_load(source, scratch, crew, array);
}

static sluice_status load_source(struct source *source, const char *scratch, struct crew crew,
                                 struct array *array)
{
    const char *start = NULL;
    int64_t length = 0;
    sluice_status status = source_peek(source, 32, &start, &length);
    if (status)
        return status;
    if (!length)
        return sluice_fail(SLUICE_EINPUT, "%s is empty", array->name);
    if (starts_with(start, NPY_MAGIC) || (length < 6 && *start == NPY_MAGIC[0]))
        return npy_load(source, scratch, array);
    for (int k = 0; k < COUNT_OF(foreign); k++)
        if (starts_with(start, foreign[k].magic))
            return sluice_fail(SLUICE_EINPUT, "%s is %s; %s", array->name, foreign[k].what,
                               foreign[k].fix);
    if (length >= 4 && (!memcmp(start, "\xff\xfe\0\0", 4) || !memcmp(start, "\0\0\xfe\xff", 4)))
        return sluice_fail(SLUICE_EINPUT, "%s is UTF-32 text; save it as UTF-8", array->name);

    source->encoding = encoding_of(start, (int)length);
    status = source->encoding == PLAIN_BYTES ? SLUICE_OK : source_rewind(source);
    return status ? status : load_text(source, scratch, crew, array);
}

sluice_status array_load(int fd, const char *scratch, struct crew crew, struct array *array)
{
    struct source source;
    sluice_status status = source_open(&source, fd, array->name);
    if (!status)
        status = load_source(&source, scratch, crew, array);
    source_close(&source);
    return status;
}
