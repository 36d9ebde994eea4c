#include "io/doubt.h"

#include "base/number.h"
#include "base/status.h"

#include <inttypes.h>
#include <stdio.h>

enum verdict { UNDOUBTED, DOUBTFUL, AMBIGUOUS };

/* So many numbers seldom count by chance. */
enum { LONG_COUNT = 5 };

/* The first row or column, of `length` beside `others` of its kind, may only number the matrix. */
static enum verdict judge_count(const struct heading *heading, struct tally tally, int64_t length,
                                int64_t others)
{
    const int signs = (others == length) + heading->has_fractions;
    if (!others || length < 2)
        return UNDOUBTED;
    if (tally.length < (tally.first ? 3 : 2))
        return tally.is_whole && signs == 2 ? DOUBTFUL : UNDOUBTED;
    if (signs + !tally.first > 1 && others + 1 != length)
        return AMBIGUOUS;
    return signs || !tally.first || length >= LONG_COUNT ? DOUBTFUL : UNDOUBTED;
}

static enum verdict judge_labels(const struct heading *heading, const struct array *array)
{
    const struct tally column = heading->first_column;
    if (heading->is_one_short && column.length > 1 && column.first <= 1)
        return AMBIGUOUS;
    const enum verdict verdict = judge_count(heading, column, array->rows, array->cols - 1);
    return !verdict && heading->is_one_short && array->rows != array->cols ? DOUBTFUL : verdict;
}

static enum verdict judge_commas(const struct heading *heading)
{
    if (heading->commas == SEPARATING)
        return UNDOUBTED;
    return heading->commas == PROBABLY_DECIMAL || heading->text_line ? AMBIGUOUS : DOUBTFUL;
}

void doubt_warn(struct array *array, int64_t line, const char *text, const char *reading)
{
    snprintf(array->warning, sizeof array->warning, "%s, line %" PRId64 ": %s (it is read as %s)",
             array->name, line, text, reading);
}

sluice_status doubt_weigh(const struct heading *heading, struct array *array)
{
    const struct {
        enum verdict verdict;
        const char *reading, *text;
    } doubts[] = {
        {judge_commas(heading), "two columns",
         "each line could be one number with a decimal comma, or two numbers; use a point for "
         "decimals, or else put a space after this line's comma"},
        {judge_count(heading, heading->first_row, array->cols, array->rows - 1), "a row",
         "this line could be a header that numbers the columns, or a row; start a header with #, "
         "or else put a + before its first number"},
        {judge_labels(heading, array), "a column",
         "the first column could be row labels or numbers; remove labels, or put a header above "
         "them whose first cell is empty (\"\"), or else put a + before this line's first number"},
    };
    int worst = 0;
    for (int k = 1; k < COUNT_OF(doubts); k++)
        if (doubts[k].verdict > doubts[worst].verdict)
            worst = k;

    if (doubts[worst].verdict == AMBIGUOUS)
        return sluice_fail(SLUICE_EINPUT, "%s, line %" PRId64 ": %s", array->name,
                           heading->row_line, doubts[worst].text);
    if (doubts[worst].verdict == DOUBTFUL)
        doubt_warn(array, heading->row_line, doubts[worst].text, doubts[worst].reading);
    return SLUICE_OK;
}

sluice_status doubt_needs_point(const struct array *array, char separator, bool *out)
{
    *out = array->cols == 2 && separator == ',';
    if (*out || array->rows < 2 || array->cols < 2 || array->rows == array->cols)
        return SLUICE_OK;
    double corner[4] = {0};
    const sluice_status status = array_read(
        array, &(sluice_tile){.data = corner, .rows = 2, .cols = 2, .ld = 2, .type = SLUICE_F64});
    *out = corner[1] == corner[0] + 1 || corner[2] == corner[0] + 1;
    return status;
}
