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

bool cell_is_name(const char *cell)
{
    static const char *const values[] = {"NA", "N/A", "null", "none", "missing", "true", "false"};
    for (int k = 0; k < COUNT_OF(values); k++)
        if (!strcasecmp(cell, values[k]))
            return false;
    struct value value;
    return (isalpha((unsigned char)*cell) || *cell == '_') &&
           numeral_parse(cell, &value) == NOT_A_NUMBER;
}
