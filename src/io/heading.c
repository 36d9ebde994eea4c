#include "io/heading.h"

#include "base/number.h"
#include "base/status.h"
#include "io/cells.h"
#include "io/numeral.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_TITLES = 1000, LONG_FRACTION = 6 };

/* The kinds of the cells in a line. */
struct outline {
    int64_t line; /* 0 after the last */
    char separator;
    int64_t cells, names, numbers;
    int64_t later_wholes;   /* after the first cell */
    struct tally all, rest; /* the second leaves out the first cell */
    bool has_corner;        /* the first cell is empty */
    bool starts_with_name;
    bool starts_with_whole;
    bool starts_as_r;      /* with the name that R gives a first column */
    bool has_quoted_label; /* of the first two cells only the first has quotes, and no comma */
};

/* The numbers under these lines are not the rows of the matrix. */
static sluice_status check_format(const struct source *source, const char *line)
{
    static const char *const banners[] = {"market matrix coordinate", "market matrix array"};
    static const char *const octave[] = {"# type: sparse", "# type: diagonal",
                                         "# type: permutation", "# type: range",
                                         "# type: double_range"};
    for (int k = 0; k < COUNT_OF(banners); k++)
        if (strcasestr(line, banners[k]))
            return source_fail(source, "a Matrix Market banner must come first, and start with "
                                       "%%%%MatrixMarket");
    for (int k = 0; k < COUNT_OF(octave); k++)
        if (!strncmp(line, octave[k], strlen(octave[k])))
            return source_fail(source, "Octave has not listed the elements; save the result of "
                                       "full(), with -ascii -double");
    return SLUICE_OK;
}

/* The next line that has cells, without its comment, or NULL. */
static sluice_status next_line(struct source *source, bool checks_format, char **line)
{
    for (;;) {
        sluice_status status = source_line(source, line);
        if (!status && *line && checks_format)
            status = check_format(source, *line);
        if (status || !*line)
            return status;
        cells_drop_comment(*line);
        if (!cells_are_empty(*line))
            return SLUICE_OK;
    }
}

static void tally_add(struct tally *tally, const char *cell)
{
    const int64_t number = cell_as_count(cell);
    if (!tally->length)
        tally->first = number;
    tally->is_broken |= number < 0 || number != tally->first + tally->length;
    tally->length = tally->is_broken ? 0 : tally->length + 1;
}

static bool counts_places(struct tally tally)
{
    return tally.length && tally.first <= 1;
}

static void outline_add(struct outline *outline, const char *cell, bool is_quoted)
{
    const bool is_name = cell_is_name(cell);
    outline->names += is_name;
    outline->numbers += cell_resembles_number(cell);
    tally_add(&outline->all, cell);
    if (outline->cells++) {
        tally_add(&outline->rest, cell);
        outline->later_wholes += cell_is_whole(cell);
        outline->has_quoted_label &= outline->cells > 2 || !is_quoted;
        return;
    }
    outline->has_corner = !*cell;
    outline->starts_with_name = is_name;
    outline->starts_with_whole = cell_as_count(cell) >= 0;
    outline->starts_as_r = !strcmp(cell, "V1");
    outline->has_quoted_label = is_quoted && !strchr(cell, ',');
}

/* Without a `separator`, the line's own is used. */
static sluice_status next_outline(struct source *source, char separator, struct outline *out)
{
    char *line = NULL;
    *out = (struct outline){0};
    const sluice_status status = next_line(source, true, &line);
    if (status || !line)
        return status;
    out->line = source->line;
    out->separator = (char)(separator ? separator : cells_find_separator(line));
    for (char *cursor = cells_start(line, out->separator); cursor;) {
        const bool is_quoted = cell_is_quoted(cursor);
        outline_add(out, cells_next(&cursor, out->separator), is_quoted);
    }
    out->has_quoted_label &= out->cells > 1;
    return SLUICE_OK;
}

static bool is_named_row(const struct outline *line)
{
    return line->starts_with_name && line->names == 1 && line->cells > 1;
}

static bool is_header_with_corner(const struct outline *line)
{
    return line->has_corner && line->cells > 1 &&
           (line->names == line->cells - 1 || counts_places(line->rest));
}

static bool is_above_rows(const struct outline *line, const struct outline *next)
{
    if (line->starts_with_name)
        return !is_named_row(line) || !is_named_row(next);
    /* The second kind is how pandas prints, with nothing above the labels. */
    return is_header_with_corner(line) ||
           (line->all.length && !line->all.first && next->cells == line->cells + 1);
}

/* The first two rows, each cut at its own separator, and whether any text comes before them. */
static sluice_status find_rows(struct source *source, struct outline rows[2], bool *has_text)
{
    sluice_status status = source_rewind(source);
    for (int k = 0; !status && k < 2; k++)
        status = next_outline(source, 0, &rows[k]);
    int texts = 0;
    for (bool was_header = false; !status && !was_header && texts < MOST_TITLES && rows[1].line &&
                                  is_above_rows(&rows[0], &rows[1]);
         texts++) {
        was_header = !rows[0].starts_with_name;
        rows[0] = rows[1];
        status = next_outline(source, 0, &rows[1]);
    }
    *has_text = texts > 0;
    if (!status && !rows[0].line)
        return sluice_fail(SLUICE_EINPUT, "%s holds no numbers", source->name);
    return status;
}

/* A row with a slip in it must not vanish as a title. */
static sluice_status check_title(struct source *source, const struct outline *title,
                                 const struct outline *row)
{
    const bool is_like_row = title->cells == row->cells || title->numbers > title->names ||
                             (is_named_row(row) && title->numbers >= row->numbers);
    if (!title->numbers || !is_like_row)
        return SLUICE_OK;
    source->line = title->line;
    if (title->names)
        return source_fail(source, "it has both words and numbers; start a title or header with "
                                   "#, and give either every row one label or none");
    return source_fail(source,
                       "found %" PRId64 " values, but line %" PRId64 " has %" PRId64
                       "; if this is a header, start it with #",
                       title->cells, row->line, row->cells);
}

/* The last line of text, cut at the rows' separator. Those before it are titles. */
static sluice_status find_last_text(struct source *source, const struct outline *row,
                                    struct outline *last)
{
    struct outline next = {0};
    sluice_status status = source_rewind(source);
    if (!status)
        status = next_outline(source, row->separator, last);
    if (!status)
        status = next_outline(source, row->separator, &next);
    while (!status && next.line && next.line < row->line) {
        status = check_title(source, last, row);
        *last = next;
        if (!status)
            status = next_outline(source, row->separator, &next);
    }
    return status;
}

sluice_status heading_skip(struct source *source, const struct heading *heading)
{
    char none[] = "", *line = none;
    sluice_status status = source_rewind(source);
    while (!status && line && source->line + 1 < heading->row_line)
        status = source_line(source, &line);
    return status;
}

static enum commas judge_comma(const char *line)
{
    static const char digits[] = "0123456789";
    const char *whole = line + (*line == '-'), *comma = whole + strspn(whole, digits);
    const size_t places = comma > whole && *comma == ',' ? strspn(comma + 1, digits) : 0;
    if (!places)
        return SEPARATING;
    const char *end = comma + 1 + places;
    if (*end == 'e' || *end == 'E')
        end += 1 + strspn(end + 1, "+-0123456789");
    if (end[strspn(end, " \t")])
        return SEPARATING;
    return places >= LONG_FRACTION || !strncmp(line, "-0,", 3) ? PROBABLY_DECIMAL : PERHAPS_DECIMAL;
}

/* Read on for as long as the first column counts or the commas could be decimal: seldom far. */
static sluice_status survey_rows(struct source *source, struct heading *heading)
{
    heading->commas = heading->separator == ',' ? PERHAPS_DECIMAL : SEPARATING;
    sluice_status status = heading_skip(source, heading);
    while (!status && (heading->commas || !heading->first_column.is_broken)) {
        char *line = NULL;
        status = next_line(source, false, &line);
        if (status || !line)
            break;
        const enum commas commas = heading->commas ? judge_comma(skip_blanks(line)) : SEPARATING;
        if (commas != PERHAPS_DECIMAL)
            heading->commas = commas;
        tally_add(&heading->first_column, cells_next(&line, heading->separator));
    }
    return status;
}

/* R's write.table puts nothing above the labels. Between blanks, any words could pass for that. */
static bool is_short_header(const struct outline *text, const struct outline *row)
{
    return text->cells == row->cells - 1 &&
           (text->starts_as_r || text->all.length || (row->separator != ' ' && text->cells > 1));
}

static enum labels choose_labels(const struct outline *text, const struct outline *row,
                                 const struct heading *survey)
{
    if (is_header_with_corner(text) ||
        (row->has_quoted_label && text->line && text->cells == row->cells - 1))
        return ANY_LABELS;
    if (is_named_row(row))
        return NAMED_LABELS;
    const bool is_marked = row->has_quoted_label || (is_short_header(text, row) && !survey->commas);
    return is_marked && counts_places(survey->first_column) ? ANY_LABELS : NO_LABELS;
}

static sluice_status check_header(struct source *source, const struct outline *text,
                                  const struct outline *row, enum labels labels)
{
    const bool has_corner = is_header_with_corner(text);
    const bool is_short = labels && !has_corner && text->cells == row->cells - 1;
    if ((has_corner && text->cells == row->cells) || (is_short && text->all.length))
        return SLUICE_OK;
    const sluice_status status = has_corner ? SLUICE_OK : check_title(source, text, row);
    const bool is_title = !has_corner && (text->cells == 1 || row->separator == ' ');
    if (status || is_title || is_short || text->cells == row->cells)
        return status;
    source->line = row->line;
    return source_fail(source,
                       "found %" PRId64 " cells, but line %" PRId64 " has %" PRId64
                       "; if that line is no header, start it with #, and if the rows have labels, "
                       "start it with an empty cell",
                       row->cells, text->line, text->cells);
}

sluice_status heading_find(struct source *source, struct heading *out)
{
    struct outline rows[2] = {{0}}, text = {0};
    const struct outline *row = &rows[0];
    bool has_text = false;
    sluice_status status = find_rows(source, rows, &has_text);
    if (!status && has_text)
        status = find_last_text(source, row, &text);
    *out = (struct heading){.separator = row->separator,
                            .row_line = row->line,
                            .text_line = text.line,
                            .has_fractions = !rows[1].later_wholes};
    if (!status)
        status = survey_rows(source, out);
    if (status)
        return status;

    out->labels = choose_labels(&text, row, out);
    const bool is_short = text.line && text.cells == row->cells - 1;
    const bool has_header = text.cells == row->cells || (is_short && out->labels);
    out->first_column.is_whole = row->starts_with_whole && rows[1].starts_with_whole;
    if (!has_header) {
        out->first_row = out->labels ? row->rest : row->all;
        out->first_row.is_whole =
            !out->labels && row->starts_with_whole && row->later_wholes == row->cells - 1;
    }
    if (out->labels)
        out->first_column = (struct tally){0};
    if (out->labels || has_header)
        out->commas = SEPARATING;
    out->is_one_short = is_short && !out->labels && row->starts_with_whole;
    return text.line ? check_header(source, &text, row, out->labels) : SLUICE_OK;
}
