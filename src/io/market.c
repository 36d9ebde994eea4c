/* Matrix Market: a banner, comments, a line of sizes, and then one entry a line. */
#include "io/formats.h"

#include "base/number.h"
#include "io/draft.h"
#include "io/numeral.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum layout { ARRAY, COORDINATE };
enum field { REAL, DOUBLE, INTEGER, UNSIGNED_INTEGER, COMPLEX, PATTERN };
enum { MOST_WORDS = 5 };

static const char *const objects[] = {"matrix", NULL};
static const char *const layouts[] = {"array", "coordinate", NULL};
static const char *const fields[] = {"real",    "double",  "integer", "unsigned-integer",
                                     "complex", "pattern", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                         NULL};
static const char banner_word[] = "MatrixMarket";

struct market {
    struct parser parser;
    struct array *array; /* the entries only read it */
    int layout, field;
    int64_t entries;
    bool has_lower, has_upper;
};

/* An entry comes as its index, if the layout has coordinates, and then the parts of its value. */
struct filling {
    const struct array *array;
    struct draft *draft;
    int64_t parts;
    int64_t row, col; /* of an array's next entry */
};

/* The first words of a line, and the number of all. */
struct words {
    char *at[MOST_WORDS];
    int count;
};

static char *skip_marks(char *line)
{
    return line + strspn(line, "% \t");
}

bool market_is_banner(char *line)
{
    return *skip_blanks(line) == '%' &&
           !strncasecmp(skip_marks(line), banner_word, strlen(banner_word));
}

static struct words split(char *line)
{
    struct words words = {.count = 0};
    for (line = skip_blanks(line); *line && *line != '%'; line = skip_blanks(line)) {
        if (words.count < MOST_WORDS)
            words.at[words.count] = line;
        words.count++;
        line += strcspn(line, " \t");
        if (*line)
            *line++ = '\0';
    }
    return words;
}

/* Split the next line that has words. At the end of the file there are none. */
static sluice_status next_words(struct source *source, struct words *words)
{
    for (words->count = 0; !words->count;) {
        char *line = NULL;
        const sluice_status status = source_line(source, &line);
        if (status || !line)
            return status;
        *words = split(line);
    }
    return SLUICE_OK;
}

static sluice_status choose(const struct market *market, const char *word,
                            const char *const choices[], const char *expected, int *choice)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (!strcasecmp(word, choices[*choice]))
            return SLUICE_OK;
    return source_fail(market->parser.source, "the banner has '%.40s'; expected %s", word,
                       expected);
}

static sluice_status parse_banner(struct market *market, char *banner)
{
    const struct words words = split(skip_marks(banner));
    if (words.count != 5)
        return source_fail(market->parser.source,
                           "expected a banner like '%%%%MatrixMarket matrix array real general'");

    int object = 0, symmetry = 0;
    sluice_status status = choose(market, words.at[1], objects, "matrix", &object);
    if (!status)
        status = choose(market, words.at[2], layouts, "array or coordinate", &market->layout);
    if (!status)
        status = choose(market, words.at[3], fields, "real, integer, complex or pattern",
                        &market->field);
    if (!status)
        status = choose(market, words.at[4], symmetries,
                        "general, symmetric, skew-symmetric or hermitian", &symmetry);
    if (status)
        return status;
    if (market->layout == ARRAY && market->field == PATTERN)
        return source_fail(market->parser.source, "a pattern needs the coordinate layout");

    const bool is_complex = market->field == COMPLEX;
    market->array->element = element_of(is_complex ? SLUICE_C128 : SLUICE_F64);
    market->array->symmetry = symmetry == HERMITIAN && !is_complex ? SYMMETRIC : symmetry;
    return SLUICE_OK;
}

/* The first row that an array stores of column `col`. */
static int64_t first_stored_row(const struct array *array, int64_t col)
{
    return array->symmetry == GENERAL ? 0 : col + (array->symmetry == SKEW_SYMMETRIC);
}

static sluice_status read_sizes(struct market *market)
{
    struct array *array = market->array;
    const bool sparse = market->layout == COORDINATE;
    struct words words = {.count = 0};
    sluice_status status = next_words(market->parser.source, &words);
    if (status)
        return status;
    if (words.count != 2 + sparse || !numeral_parse_count(words.at[0], &array->rows) ||
        !numeral_parse_count(words.at[1], &array->cols) ||
        (sparse && !numeral_parse_count(words.at[2], &market->entries)))
        return source_fail(market->parser.source, "expected the numbers of %s",
                           sparse ? "rows, columns and entries" : "rows and columns");
    if (array->symmetry != GENERAL && array->rows != array->cols)
        return source_fail(market->parser.source,
                           "a %s matrix must be square, not %" PRId64 " x %" PRId64,
                           symmetries[array->symmetry], array->rows, array->cols);

    if (array_check_shape(array))
        return SLUICE_EINPUT;
    /* Its length does not bound its shape, and so many tiles would take minutes just to count. */
    if (sparse && max64(array->rows, array->cols) > INT32_MAX)
        return source_fail(market->parser.source,
                           "a coordinate file may have at most 2^31 - 1 rows and columns");
    if (!sparse) {
        const int64_t height = array->rows - first_stored_row(array, 0);
        market->entries =
            array->symmetry == GENERAL ? height * array->cols : height * (height + 1) / 2;
    }
    /* An entry is at least a digit and a line ending. */
    if (market->entries > source_most_bytes(market->parser.source) / 2)
        return source_fail(market->parser.source,
                           "the file is truncated: it is too short for the %" PRId64
                           " entries that it declares",
                           market->entries);
    return SLUICE_OK;
}

static sluice_status parse_real(const struct market *market, const char *word, double *number)
{
    struct value value = {0, 0};
    const enum numeral found = numeral_parse(word, &value);
    *number = value.re;
    if (found == REAL_NUMBER)
        return SLUICE_OK;
    return source_fail(market->parser.source, "'%.40s' is %s", word,
                       found == OUT_OF_RANGE ? "too large for double precision"
                                             : "not a real number");
}

static sluice_status parse_value(const struct market *market, const struct words *words,
                                 struct value *value)
{
    const int first = market->layout == COORDINATE ? 2 : 0;
    const int parts = (market->field != PATTERN) + (market->field == COMPLEX);
    if (words->count != first + parts)
        return source_fail(market->parser.source, "found %d fields, but '%s %s' entries have %d",
                           words->count, layouts[market->layout], fields[market->field],
                           first + parts);

    *value = (struct value){1, 0};
    sluice_status status = parts ? parse_real(market, words->at[first], &value->re) : SLUICE_OK;
    if (!status && parts == 2)
        status = parse_real(market, words->at[first + 1], &value->im);
    return status;
}

static sluice_status parse_index(const struct market *market, const char *word, const char *kind,
                                 int64_t limit, int64_t *index)
{
    if (!numeral_parse_count(word, index) || *index < 1 || *index > limit)
        return source_fail(market->parser.source,
                           "the %s is '%.40s', but must be from 1 to %" PRId64, kind, word, limit);
    --*index;
    return SLUICE_OK;
}

/* array_check_shape() has kept every index within what a double holds exactly. */
static sluice_status add_at(const struct market *market, int64_t row, int64_t col,
                            struct value value)
{
    const double entry[] = {(double)(row + col * market->array->rows), value.re, value.im};
    return numbers_add(market->parser.numbers, entry, 2 + (market->field == COMPLEX));
}

/* Add an entry of either triangle to the lower one. */
static sluice_status add_to_triangle(struct market *market, int64_t row, int64_t col,
                                     struct value value)
{
    const enum symmetry symmetry = market->array->symmetry;
    market->has_lower |= row > col;
    market->has_upper |= row < col;
    if (market->has_lower && market->has_upper)
        return source_fail(market->parser.source,
                           "a %s file lists one triangle, but this has entries in both; if it "
                           "lists the whole matrix, change the banner to 'general'",
                           symmetries[symmetry]);
    if (row == col && symmetry == SKEW_SYMMETRIC && (value.re != 0 || value.im != 0))
        return source_fail(market->parser.source,
                           "a skew-symmetric matrix has zeros on its diagonal");

    if (row < col && symmetry == SKEW_SYMMETRIC)
        value.re = -value.re;
    if (row < col && symmetry != SYMMETRIC)
        value.im = -value.im;
    return add_at(market, max64(row, col), min64(row, col), value);
}

static sluice_status add_with_coordinates(struct market *market, const struct words *words,
                                          struct value value)
{
    const struct array *array = market->array;
    int64_t row = 0, col = 0;
    sluice_status status = parse_index(market, words->at[0], "row", array->rows, &row);
    if (!status)
        status = parse_index(market, words->at[1], "column", array->cols, &col);
    if (status)
        return status;
    return array->symmetry == GENERAL ? add_at(market, row, col, value)
                                      : add_to_triangle(market, row, col, value);
}

static sluice_status read_line(struct parser *parser, char *line)
{
    struct market *market = (struct market *)parser;
    const struct words words = split(line);
    if (!words.count)
        return SLUICE_OK;
    if (parser->records++ == market->entries)
        return source_fail(parser->source, "more entries than the %" PRId64 " that it declares",
                           market->entries);

    struct value value = {0, 0};
    const sluice_status status = parse_value(market, &words, &value);
    if (status)
        return status;
    if (market->layout == COORDINATE)
        return add_with_coordinates(market, &words, value);
    return numbers_add(parser->numbers, (double[]){value.re, value.im},
                       1 + (market->field == COMPLEX));
}

static sluice_status store_coordinates(void *context, const double numbers[], int64_t count)
{
    const struct filling *filling = context;
    sluice_status status = SLUICE_OK;
    for (int64_t k = 0; !status && k < count; k += 1 + filling->parts) {
        const struct value value = {numbers[k + 1], filling->parts == 2 ? numbers[k + 2] : 0};
        status = draft_add(filling->draft, (int64_t)numbers[k], value);
    }
    return status;
}

static sluice_status store_columns(void *context, const double numbers[], int64_t count)
{
    struct filling *filling = context;
    const struct array *array = filling->array;
    sluice_status status = SLUICE_OK;
    for (int64_t left = count / filling->parts; !status && left > 0;) {
        const int64_t run = min64(left, array->rows - filling->row);
        status = draft_put(filling->draft, filling->row + filling->col * array->rows, numbers, run);
        numbers += run * filling->parts;
        left -= run;
        filling->row += run;
        if (filling->row == array->rows)
            filling->row = first_stored_row(array, ++filling->col);
    }
    return status;
}

static sluice_status read_entries(struct market *market, const char *scratch, struct crew crew)
{
    struct source *source = market->parser.source;
    struct filling filling = {.array = market->array,
                              .parts = 1 + (market->field == COMPLEX),
                              .row = first_stored_row(market->array, 0)};
    const struct grammar grammar = {sizeof *market, read_line,
                                    market->layout == ARRAY ? store_columns : store_coordinates,
                                    &filling, market->entries};
    sluice_status status = draft_create(market->array, scratch, &filling.draft);
    if (!status)
        status = lines_parse(source, &grammar, &market->parser, crew);
    if (!status && market->parser.records < market->entries)
        status = source_fail(
            source, "the file is truncated: it ends after %" PRId64 " of %" PRId64 " entries",
            market->parser.records, market->entries);
    if (!status)
        status = draft_finish(filling.draft);
    draft_destroy(filling.draft);
    return status;
}

sluice_status market_load(struct source *source, char *banner, const char *scratch,
                          struct crew crew, struct array *array)
{
    struct market market = {.parser.source = source, .array = array};
    locale_t previous = NULL;
    sluice_status status = c_locale_enter(&previous);
    if (status)
        return status;
    status = parse_banner(&market, banner);
    if (!status)
        status = read_sizes(&market);
    c_locale_leave(previous);
    if (!status)
        status = read_entries(&market, scratch, crew);
    if (source->ends_in_a_word)
        snprintf(array->warning, sizeof array->warning,
                 "%s has no line ending after its last number, so it may be truncated",
                 array->name);
    return status;
}
