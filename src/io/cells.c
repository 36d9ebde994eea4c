#include "io/cells.h"

#include "base/number.h"
#include "io/numeral.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Taken for a comment, a spreadsheet's error would make its row vanish. */
static bool is_spreadsheet_error(const char *text)
{
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    for (int k = 0; k < COUNT_OF(errors); k++)
        if (!strncmp(text, errors[k], strlen(errors[k])))
            return true;
    return false;
}

void cells_drop_comment(char *line)
{
    if (*skip_blanks(line) == '%')
        *line = '\0';
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#')) {
        if ((mark == line || is_blank(mark[-1])) && !is_spreadsheet_error(mark)) {
            *mark = '\0';
            return;
        }
    }
}

char cells_find_separator(const char *line)
{
    bool quoted = false, comma = false, tab = false, padded_comma = false;
    for (const char *at = line + strspn(line, " \t"); *at; at++) {
        quoted ^= *at == '"';
        if (quoted)
            continue;
        if (*at == ';')
            return ';';
        comma |= *at == ',';
        padded_comma |= *at == ',' && at[1] == '\t';
        tab |= *at == '\t' && at[strspn(at, " \t")];
    }
    if (tab && !padded_comma)
        return '\t';
    return comma ? ',' : ' ';
}

char *cells_start(char *line, char separator)
{
    char *end = strchr(line, '\0');
    while (end > line && (is_blank(end[-1]) || end[-1] == separator))
        end--;
    *end = '\0';
    return *line ? line : NULL;
}

char *cells_next(char **cursor, char separator)
{
    char *cell = *cursor;
    if (!cell)
        return NULL;
    while (*cell == ' ' || (*cell == '\t' && separator != '\t'))
        cell++;

    char *closing = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    char *end = closing ? closing : cell;
    end = separator == ' ' ? end + strcspn(end, " \t") : strchrnul(end, separator);
    *cursor = *end ? end + 1 : NULL;

    while (end > cell && is_blank(end[-1]))
        end--;
    if (closing && end[-1] == '"') {
        cell = skip_blanks(cell + 1);
        end--;
    }
    *end = '\0';
    return cell;
}

bool cells_are_empty(const char *line)
{
    return !line[strspn(line, " \t,;")];
}

bool cell_is_quoted(const char *cursor)
{
    return cursor[strspn(cursor, " \t")] == '"';
}

/* Beyond ASCII, in UTF-8 or Latin-1, it leaves out the blocks with minus signs and spaces. */
static bool starts_with_letter(const char *cell)
{
    const unsigned char first = (unsigned char)*cell;
    if (first < 0x80)
        return isalpha(first) || first == '_';
    return first >= 0xc3 && first != 0xe2 && first != 0xef && strncmp(cell, "\xe3\x80", 2) != 0;
}

bool cell_is_name(const char *cell)
{
    static const char *const values[] = {"NA", "N/A", "null", "none", "missing", "true", "false"};
    if (!starts_with_letter(cell))
        return false;
    for (int k = 0; k < COUNT_OF(values); k++)
        if (!strcasecmp(cell, values[k]))
            return false;
    return !cell_resembles_number(cell);
}

bool cell_resembles_number(const char *cell)
{
    struct value value;
    return is_digit(cell[*cell == '-' || *cell == '+']) ||
           numeral_parse(cell, &value) != NOT_A_NUMBER;
}

bool cell_is_whole(const char *cell)
{
    cell += *cell == '-' || *cell == '+';
    return *cell && !cell[strspn(cell, "0123456789")];
}

int64_t cell_as_count(const char *cell)
{
    int64_t count = 0;
    return is_digit(*cell) && numeral_parse_count(cell, &count) && count < INT64_MAX / 2 ? count
                                                                                         : -1;
}
