/* Matrix Market: a banner, comments, a line of sizes, and then one entry a line. */
#include "io/formats.h"

#include "base/number.h"
#include "io/draft.h"
#include "io/numeral.h"

#include <inttypes.h>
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
    struct source *source;
    struct array *array;
    struct draft *draft;
    int layout, field;
    int64_t entries;
    int64_t row, col; /* of an array's next entry */
    bool has_lower, has_upper;
    char *words[MOST_WORDS]; /* the first words of the current line */
    int word_count;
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

static void split(struct market *market, char *line)
{
    market->word_count = 0;
    for (line = skip_blanks(line); *line && *line != '%'; line = skip_blanks(line)) {
        if (market->word_count < MOST_WORDS)
            market->words[market->word_count] = line;
        market->word_count++;
        line += strcspn(line, " \t");
        if (*line)
            *line++ = '\0';
    }
}

/* Split the next line that has words. At the end of the file there are none. */
static sluice_status next_words(struct market *market)
{
    for (market->word_count = 0; !market->word_count;) {
        char *line = NULL;
        const sluice_status status = source_line(market->source, &line);
        if (status || !line)
            return status;
        split(market, line);
    }
    return SLUICE_OK;
}

static sluice_status choose(const struct market *market, int word, const char *const choices[],
                            const char *expected, int *choice)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (!strcasecmp(market->words[word], choices[*choice]))
            return SLUICE_OK;
    return source_fail(market->source, "the banner has '%.40s'; expected %s", market->words[word],
                       expected);
}

static sluice_status parse_banner(struct market *market, char *banner)
{
    split(market, skip_marks(banner));
    if (market->word_count != 5)
        return source_fail(market->source,
                           "expected a banner like '%%%%MatrixMarket matrix array real general'");

    int object = 0, symmetry = 0;
    sluice_status status = choose(market, 1, objects, "matrix", &object);
    if (!status)
        status = choose(market, 2, layouts, "array or coordinate", &market->layout);
    if (!status)
        status = choose(market, 3, fields, "real, integer, complex or pattern", &market->field);
    if (!status)
        status = choose(market, 4, symmetries, "general, symmetric, skew-symmetric or hermitian",
                        &symmetry);
    if (status)
        return status;
    if (market->layout == ARRAY && market->field == PATTERN)
        return source_fail(market->source, "a pattern needs the coordinate layout");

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
    sluice_status status = next_words(market);
    if (status)
        return status;
    if (market->word_count != 2 + sparse || !numeral_parse_count(market->words[0], &array->rows) ||
        !numeral_parse_count(market->words[1], &array->cols) ||
        (sparse && !numeral_parse_count(market->words[2], &market->entries)))
        return source_fail(market->source, "expected the numbers of %s",
                           sparse ? "rows, columns and entries" : "rows and columns");
    if (array->symmetry != GENERAL && array->rows != array->cols)
        return source_fail(market->source, "a %s matrix must be square, not %" PRId64 " x %" PRId64,
                           symmetries[array->symmetry], array->rows, array->cols);

    status = array_check_shape(array);
    if (!status && !sparse) {
        market->row = first_stored_row(array, 0);
        const int64_t height = array->rows - market->row;
        market->entries =
            array->symmetry == GENERAL ? height * array->cols : height * (height + 1) / 2;
    }
    return status;
}

static sluice_status parse_real(const struct market *market, int word, double *number)
{
    struct value value = {0, 0};
    const enum numeral found = numeral_parse(market->words[word], &value);
    *number = value.re;
    if (found == REAL_NUMBER)
        return SLUICE_OK;
    return source_fail(market->source, "'%.40s' is %s", market->words[word],
                       found == OUT_OF_RANGE ? "too large for double precision"
                                             : "not a real number");
}

static sluice_status parse_value(const struct market *market, struct value *value)
{
    const int first = market->layout == COORDINATE ? 2 : 0;
    const int parts = (market->field != PATTERN) + (market->field == COMPLEX);
    if (market->word_count != first + parts)
        return source_fail(market->source, "found %d fields, but '%s %s' entries have %d",
                           market->word_count, layouts[market->layout], fields[market->field],
                           first + parts);

    *value = (struct value){1, 0};
    sluice_status status = parts ? parse_real(market, first, &value->re) : SLUICE_OK;
    if (!status && parts == 2)
        status = parse_real(market, first + 1, &value->im);
    return status;
}

static sluice_status parse_index(const struct market *market, int word, int64_t limit,
                                 int64_t *index)
{
    if (!numeral_parse_count(market->words[word], index) || *index < 1 || *index > limit)
        return source_fail(market->source, "the %s is '%.40s', but must be from 1 to %" PRId64,
                           word ? "column" : "row", market->words[word], limit);
    --*index;
    return SLUICE_OK;
}

/* Add an entry of either triangle to the lower one. */
static sluice_status add_to_triangle(struct market *market, int64_t row, int64_t col,
                                     struct value value)
{
    const enum symmetry symmetry = market->array->symmetry;
    market->has_lower |= row > col;
    market->has_upper |= row < col;
    if (market->has_lower && market->has_upper)
        return source_fail(market->source,
                           "a %s file lists one triangle, but this has entries in both; if it "
                           "lists the whole matrix, change the banner to 'general'",
                           symmetries[symmetry]);
    if (row == col && symmetry == SKEW_SYMMETRIC && (value.re != 0 || value.im != 0))
        return source_fail(market->source, "a skew-symmetric matrix has zeros on its diagonal");

    if (row < col && symmetry == SKEW_SYMMETRIC)
        value.re = -value.re;
    if (row < col && symmetry != SYMMETRIC)
        value.im = -value.im;
    return draft_add(market->draft, max64(row, col) + min64(row, col) * market->array->rows, value);
}

static sluice_status store_coordinate_entry(struct market *market, struct value value)
{
    const struct array *array = market->array;
    int64_t row = 0, col = 0;
    sluice_status status = parse_index(market, 0, array->rows, &row);
    if (!status)
        status = parse_index(market, 1, array->cols, &col);
    if (status)
        return status;
    if (array->symmetry != GENERAL)
        return add_to_triangle(market, row, col, value);
    return draft_add(market->draft, row + col * array->rows, value);
}

static sluice_status store_array_entry(struct market *market, struct value value)
{
    const int64_t index = market->row + market->col * market->array->rows;
    if (++market->row == market->array->rows)
        market->row = first_stored_row(market->array, ++market->col);
    return draft_put(market->draft, index, value);
}

static sluice_status store_entry(struct market *market)
{
    struct value value = {0, 0};
    const sluice_status status = parse_value(market, &value);
    if (status)
        return status;
    return market->layout == ARRAY ? store_array_entry(market, value)
                                   : store_coordinate_entry(market, value);
}

static sluice_status read_entries(struct market *market)
{
    int64_t count = 0;
    sluice_status status = next_words(market);
    for (; !status && market->word_count && count < market->entries; count++) {
        status = store_entry(market);
        if (!status)
            status = next_words(market);
    }
    if (status)
        return status;
    if (market->word_count)
        return source_fail(market->source, "more entries than the %" PRId64 " that it declares",
                           market->entries);
    if (count < market->entries)
        return source_fail(market->source,
                           "the file is truncated: it ends after %" PRId64 " of %" PRId64
                           " entries",
                           count, market->entries);
    return draft_finish(market->draft);
}

sluice_status market_load(struct source *source, char *banner, const char *scratch,
                          struct array *array)
{
    struct market market = {.source = source, .array = array};
    sluice_status status = parse_banner(&market, banner);
    if (!status)
        status = read_sizes(&market);
    if (!status)
        status = draft_create(array, scratch, &market.draft);
    if (!status)
        status = read_entries(&market);
    array->may_be_cut = source->ends_in_a_word;
    draft_destroy(market.draft);
    return status;
}
