/* Delimited text: a row a line, perhaps under a header and after a label. */
#include "io/formats.h"

#include "base/status.h"
#include "io/bytes.h"
#include "io/cells.h"
#include "io/draft.h"
#include "io/numeral.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Members that end in _line hold the first line where that was seen, or 0. */
struct table {
    struct parser parser;
    bool is_complex;
    char separator; /* 0 before the first row or header */
    bool has_labels, has_rows, needs_complex;
    int64_t cols;
    int64_t shape_line; /* the header or row that set the number of columns */
    int64_t empty_row_line;
    int64_t point_line, comma_line;
    bool comma_is_decimal; /* some comma cannot have been one between thousands */
};

struct filling {
    struct draft *draft;
    int64_t parts, count; /* doubles in an element, and the elements so far */
};

static const char digits[] = "0123456789";

/*
 * A header is all names. After an empty corner, which shows that the rows have labels, it may also
 * count the columns from 0 or 1.
 */
static sluice_status try_header(struct table *table, const char *line)
{
    char *copy = strdup(line);
    if (!copy)
        return fail_memory("a line of a file");

    char *cursor = copy, *cell = cells_next(&cursor, table->separator);
    const bool has_corner = !*cell;
    if (has_corner)
        cell = cells_next(&cursor, table->separator);
    const int64_t base = cell && !strcmp(cell, "1");
    bool names = cell != NULL, counts = has_corner && cell;
    int64_t cols = 0;
    for (; cell && (names || counts); cell = cells_next(&cursor, table->separator), cols++) {
        int64_t number = 0;
        names = names && cell_is_name(cell);
        counts = counts && numeral_parse_count(cell, &number) && number == base + cols;
    }
    free(copy);

    if (names || counts) {
        table->has_labels = has_corner;
        table->shape_line = table->parser.source->line;
        table->cols = cols;
    }
    return SLUICE_OK;
}

/* Such as 1,234, which is 1234 in some countries and 1.234 in others. */
static bool could_be_thousands(const char *cell)
{
    cell += *cell == '-' || *cell == '+';
    const size_t lead = strspn(cell, digits);
    return *cell != '0' && lead >= 1 && lead <= 3 && cell[lead] == ',' &&
           strspn(cell + lead + 1, digits) == 3 && !cell[lead + 4];
}

/* Parse a number with a decimal point or comma, and note which it had. */
static enum numeral parse_cell(struct table *table, char *cell, struct value *value)
{
    if (!table->point_line && strchr(cell, '.'))
        table->point_line = table->parser.source->line;
    enum numeral found = numeral_parse(cell, value);
    /* Under a title of one word, no separator has been seen yet, so the comma may be one. */
    char *comma = found == NOT_A_NUMBER && table->separator != ' ' ? strchr(cell, ',') : NULL;
    if (!comma || comma == cell || !is_digit(comma[1]))
        return found;

    table->comma_is_decimal |= !could_be_thousands(cell);
    *comma = '.';
    found = numeral_parse(cell, value);
    *comma = ',';
    if (!table->comma_line)
        table->comma_line = table->parser.source->line;
    return found;
}

/* What is left of 1,05 or 1,000 once the comma has been taken for a separator. */
static bool is_tail_of_number(const char *cell)
{
    return cell[0] == '0' && is_digit(cell[1]);
}

static sluice_status fail_cell(const struct table *table, const char *cell, int64_t col)
{
    const char *fix = "";
    if (!*cell)
        return source_fail(table->parser.source,
                           "column %" PRId64 " is empty; every entry needs a number", col + 1);
    if (cell_is_name(cell) || (!table->has_rows && !col))
        fix = "; remove row labels, and start titles, headers and notes with #";
    if (!cell_is_name(cell) && strpbrk(cell, " \t,;"))
        fix = "; use one separator, and points for decimals, and start titles with #";
    return source_fail(table->parser.source, "'%.40s' in column %" PRId64 " is not a number%s",
                       cell, col + 1, fix);
}

static sluice_status store_cell(struct table *table, char *cell, int64_t col)
{
    struct value value = {0, 0};
    const enum numeral found = parse_cell(table, cell, &value);
    if (found == NOT_A_NUMBER)
        return fail_cell(table, cell, col + table->has_labels);
    if (found == OUT_OF_RANGE)
        return source_fail(table->parser.source, "'%.40s' is too large for double precision", cell);
    if (table->point_line && table->comma_line)
        return source_fail(table->parser.source,
                           "line %" PRId64 " has a number with a point and line %" PRId64
                           " one with a comma; use points for decimals, and nothing for thousands",
                           table->point_line, table->comma_line);

    table->needs_complex = found == COMPLEX_NUMBER && !table->is_complex;
    if (table->needs_complex)
        return source_fail(table->parser.source, "'%.40s' is not real", cell);
    return numbers_add(table->parser.numbers, (double[]){value.re, value.im},
                       1 + table->is_complex);
}

static sluice_status end_row(struct table *table, int64_t cols)
{
    if (!table->shape_line) {
        table->shape_line = table->parser.source->line;
        table->cols = cols;
    }
    if (cols != table->cols)
        return source_fail(table->parser.source,
                           "found %" PRId64 " values, but line %" PRId64 " has %" PRId64 "%s", cols,
                           table->shape_line, table->cols,
                           table->has_rows ? ""
                                           : " names; if that line is no header, start it with #");
    table->has_rows = true;
    table->parser.records++;
    return SLUICE_OK;
}

static sluice_status read_row(struct table *table, char *cursor)
{
    if (table->empty_row_line)
        return source_fail(table->parser.source,
                           "line %" PRId64 ", inside the matrix, has only empty cells; fill or "
                           "remove it",
                           table->empty_row_line);
    if (table->has_labels && !*cells_next(&cursor, table->separator))
        return fail_cell(table, "", 0);

    int64_t cols = 0;
    for (; cursor; cols++) {
        if (cols && table->separator == ',' && is_tail_of_number(cursor))
            return source_fail(table->parser.source,
                               "the comma before '%.*s' seems to be part of a number; use points "
                               "for decimals, and no leading zeros or commas for thousands",
                               (int)strspn(cursor, digits), cursor);
        const sluice_status status = store_cell(table, cells_next(&cursor, table->separator), cols);
        if (status)
            return status;
    }
    return end_row(table, cols);
}

static sluice_status read_line(struct parser *parser, char *line)
{
    struct table *table = (struct table *)parser;
    cells_drop_comment(line);
    if (!line[strspn(line, " \t,;")]) {
        if (table->has_rows && !table->empty_row_line && *skip_blanks(line))
            table->empty_row_line = table->parser.source->line;
        return SLUICE_OK;
    }
    if (table->separator)
        return read_row(table, cells_start(line, table->separator));

    table->separator = cells_find_separator(line);
    char *cursor = cells_start(line, table->separator);
    const sluice_status status = try_header(table, cursor);
    return status || table->shape_line ? status : read_row(table, cursor);
}

static sluice_status store(void *context, const double numbers[], int64_t count)
{
    struct filling *filling = context;
    const int64_t first = filling->count;
    filling->count += count / filling->parts;
    return draft_put(filling->draft, first, numbers, count / filling->parts);
}

static sluice_status check_whole(const struct table *table, const char *name)
{
    if (!table->has_rows)
        return sluice_fail(SLUICE_EINPUT, "%s holds no numbers", name);
    if (table->comma_line && !table->comma_is_decimal)
        return sluice_fail(SLUICE_EINPUT,
                           "%s, line %" PRId64 ": the comma in a number like 1,234 could mark "
                           "decimals or thousands; use points for decimals, and nothing for "
                           "thousands",
                           name, table->comma_line);
    return SLUICE_OK;
}

/* Read the file from its start, with a `table` that has seen nothing yet. */
static sluice_status read_table(struct table *table, struct source *source, const char *scratch,
                                struct crew crew, struct array *array)
{
    close_if_open(&array->fd);
    *array = (struct array){.name = array->name,
                            .fd = -1,
                            .element = element_of(table->is_complex ? SLUICE_C128 : SLUICE_F64),
                            .row_major = true};
    struct filling filling = {.parts = 1 + table->is_complex};
    const struct grammar grammar = {sizeof *table, read_line, store, &filling, INT64_MAX};

    sluice_status status = source_rewind(source);
    if (!status)
        status = draft_create(array, scratch, &filling.draft);
    if (!status)
        status = lines_parse(source, &grammar, &table->parser, crew);
    array->rows = table->parser.records;
    array->cols = table->cols;
    if (!status)
        status = check_whole(table, array->name);
    if (!status)
        status = draft_finish(filling.draft);
    draft_destroy(filling.draft);
    return status;
}

sluice_status delimited_load(struct source *source, const char *scratch, struct crew crew,
                             struct array *array)
{
    struct table table = {.is_complex = false};
    const sluice_status status = read_table(&table, source, scratch, crew, array);
    if (!table.needs_complex)
        return status;
    table = (struct table){.is_complex = true};
    return read_table(&table, source, scratch, crew, array);
}
