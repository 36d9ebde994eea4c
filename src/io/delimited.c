/* Delimited text: a row a line, perhaps under a heading and after a label. */
#include "io/formats.h"

#include "base/number.h"
#include "base/status.h"
#include "io/bytes.h"
#include "io/cells.h"
#include "io/doubt.h"
#include "io/draft.h"
#include "io/numeral.h"

#include <inttypes.h>
#include <string.h>

/* Members that end in _line hold the first line where that was seen, or 0. */
struct table {
    struct parser parser;
    const struct heading *heading;
    bool is_complex, needs_complex;
    int64_t cols; /* 0 before the first row */
    int64_t empty_row_line;
    int64_t point_line, comma_line;
    bool comma_is_decimal; /* some comma cannot have been one between thousands */
};

struct filling {
    struct draft *draft;
    int64_t parts, count; /* doubles in an element, and the elements so far */
};

static const char digits[] = "0123456789";

/* Such as 1,234, which is 1234 in some countries and 1.234 in others. */
static bool could_be_thousands(const char *cell)
{
    cell += *cell == '-' || *cell == '+';
    const size_t lead = strspn(cell, digits);
    return *cell != '0' && lead >= 1 && lead <= 3 && cell[lead] == ',' &&
           strspn(cell + lead + 1, digits) == 3 && !cell[lead + 4];
}

/* Parse a number with a decimal point or comma, and note which it had. `start` is its cursor. */
static enum numeral parse_cell(struct table *table, const char *start, char *cell,
                               struct value *value)
{
    if (!table->point_line && strchr(cell, '.'))
        table->point_line = table->parser.source->line;
    enum numeral found = numeral_parse(cell, value);
    /* After a first row of one number, no separator has been seen yet, so the comma may be one. */
    if (found != NOT_A_NUMBER || (table->heading->separator == ' ' && !cell_is_quoted(start)))
        return found;
    char *comma = strchr(cell, ',');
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
    if (cell_is_name(cell) || (!table->cols && !col))
        fix = "; start titles, headers and notes with #, and remove row labels";
    if (!cell_is_name(cell) && strpbrk(cell, " \t,;"))
        fix = "; use one separator, and points for decimals, and start titles with #";
    return source_fail(table->parser.source, "'%.40s' in column %" PRId64 " is not a number%s",
                       cell, col + 1, fix);
}

/* Take the cell at `*cursor`. `*found` is the kind of the cell before, and then its own. */
static sluice_status store_cell(struct table *table, char **cursor, int64_t col,
                                enum numeral *found)
{
    const struct heading *heading = table->heading;
    const bool follows_real = *found == REAL_NUMBER;
    const char *start = *cursor;
    char *cell = cells_next(cursor, heading->separator);
    struct value value = {0, 0};
    *found = parse_cell(table, start, cell, &value);
    if (*found == NOT_A_NUMBER)
        return fail_cell(table, cell, col + (heading->labels != NO_LABELS));
    if (*found == OUT_OF_RANGE)
        return source_fail(table->parser.source, "'%.40s' is too large for double precision", cell);
    if (table->point_line && table->comma_line)
        return source_fail(table->parser.source,
                           "line %" PRId64 " has a number with a point and line %" PRId64
                           " one with a comma; use points for decimals, and nothing for thousands",
                           table->point_line, table->comma_line);
    if (*found == COMPLEX_NUMBER && follows_real && heading->separator == ' ' &&
        numeral_is_imaginary_part(cell))
        return source_fail(table->parser.source,
                           "'%.40s' could belong to the number before it, or stand alone; remove "
                           "the blank before it, or else write 0%.40s",
                           cell, cell);

    table->needs_complex = *found == COMPLEX_NUMBER && !table->is_complex;
    if (table->needs_complex)
        return source_fail(table->parser.source, "'%.40s' is not real", cell);
    return numbers_add(table->parser.numbers, (double[]){value.re, value.im},
                       1 + table->is_complex);
}

static sluice_status end_row(struct table *table, int64_t cols)
{
    if (!table->cols)
        table->cols = cols;
    if (!cols)
        return source_fail(table->parser.source, "there is no number after the row's label");
    const bool may_be_decimal = table->heading->separator == ',' && cols == 1 && table->cols == 2;
    if (cols != table->cols)
        return source_fail(table->parser.source,
                           "found %" PRId64 " values, but line %" PRId64 " has %" PRId64 "%s", cols,
                           table->heading->row_line, table->cols,
                           may_be_decimal ? "; if its comma marks decimals, use points" : "");
    table->parser.records++;
    return SLUICE_OK;
}

static sluice_status check_label(const struct table *table, const char *label)
{
    if (!*label)
        return fail_cell(table, label, 0);
    if (table->heading->labels == NAMED_LABELS && !cell_is_name(label))
        return source_fail(table->parser.source,
                           "the row starts with '%.40s', but line %" PRId64
                           " with a word; give either every row such a label or none",
                           label, table->heading->row_line);
    return SLUICE_OK;
}

static sluice_status read_row(struct table *table, char *cursor)
{
    const char separator = table->heading->separator;
    if (table->empty_row_line)
        return source_fail(table->parser.source,
                           "line %" PRId64 ", inside the matrix, has only empty cells; fill or "
                           "remove it",
                           table->empty_row_line);
    sluice_status status =
        table->heading->labels ? check_label(table, cells_next(&cursor, separator)) : SLUICE_OK;

    int64_t cols = 0;
    for (enum numeral found = NOT_A_NUMBER; !status && cursor; cols++) {
        if (cols && separator == ',' && is_tail_of_number(cursor))
            return source_fail(table->parser.source,
                               "the comma before '%.*s' seems to be part of a number; use points "
                               "for decimals, and no leading zeros or commas for thousands",
                               (int)min64((int64_t)strspn(cursor, digits), 40), cursor);
        status = store_cell(table, &cursor, cols, &found);
    }
    return status ? status : end_row(table, cols);
}

static sluice_status read_line(struct parser *parser, char *line)
{
    struct table *table = (struct table *)parser;
    cells_drop_comment(line);
    if (!cells_are_empty(line))
        return read_row(table, cells_start(line, table->heading->separator));
    if (!table->empty_row_line && *skip_blanks(line))
        table->empty_row_line = table->parser.source->line;
    return SLUICE_OK;
}

static sluice_status store(void *context, const double numbers[], int64_t count)
{
    struct filling *filling = context;
    const int64_t first = filling->count;
    filling->count += count / filling->parts;
    return draft_put(filling->draft, first, numbers, count / filling->parts);
}

static sluice_status check_commas(const struct table *table, struct array *array)
{
    if (table->comma_line && !table->comma_is_decimal)
        return sluice_fail(SLUICE_EINPUT,
                           "%s, line %" PRId64 ": the comma in a number like 1,234 could mark "
                           "decimals or thousands; use points for decimals, and nothing for "
                           "thousands",
                           array->name, table->comma_line);
    if (table->comma_line && table->cols == 1 && table->heading->separator == ';' &&
        !table->heading->labels)
        doubt_warn(array, table->comma_line,
                   "before a ; that ends the row, the comma could mark decimals or part two "
                   "numbers; use a point for decimals, or else remove each ;",
                   "one column");
    return SLUICE_OK;
}

/* Read all rows, with a `table` that has seen nothing yet. */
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

    sluice_status status = heading_skip(source, table->heading);
    if (!status)
        status = draft_create(array, scratch, &filling.draft);
    if (!status)
        status = lines_parse(source, &grammar, &table->parser, crew);
    array->rows = table->parser.records;
    array->cols = table->cols;
    if (!status)
        status = check_commas(table, array);
    if (!status)
        status = doubt_weigh(table->heading, array);
    if (!status)
        status = draft_finish(filling.draft);
    draft_destroy(filling.draft);
    return status;
}

sluice_status delimited_load(struct source *source, const char *scratch, struct crew crew,
                             struct array *array)
{
    struct heading heading;
    locale_t previous = NULL;
    sluice_status status = c_locale_enter(&previous);
    if (status)
        return status;
    status = heading_find(source, &heading);
    c_locale_leave(previous);
    if (status)
        return status;

    struct table table = {.heading = &heading};
    status = read_table(&table, source, scratch, crew, array);
    if (!table.needs_complex)
        return status;
    table = (struct table){.heading = &heading, .is_complex = true};
    return read_table(&table, source, scratch, crew, array);
}
