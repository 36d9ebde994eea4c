#include "io/numeral.h"

#include "base/status.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

sluice_status c_locale_enter(locale_t *previous)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return fail_memory("the C locale");
    *previous = uselocale(plain);
    return SLUICE_OK;
}

void c_locale_leave(locale_t previous)
{
    freelocale(uselocale(previous));
}

/* As strtod(), but Fortran's D may stand for the E. */
static double scan_real(const char *text, char **end)
{
    char copy[128];
    double number = strtod(text, end);
    const size_t mark = (size_t)(*end - text);
    if (!mark || (**end != 'D' && **end != 'd') || strlen(text) >= sizeof copy)
        return number;

    char *copy_end = NULL;
    snprintf(copy, sizeof copy, "%s", text);
    copy[mark] = 'e';
    number = strtod(copy, &copy_end);
    *end += copy_end - (copy + mark);
    return number;
}

/* Parse a real number at `*text`, and pass over it. */
static enum numeral take_real(const char **text, double *number)
{
    char *end = NULL;
    errno = 0;
    *number = scan_real(*text, &end);
    if (end == *text)
        return NOT_A_NUMBER;
    *text = end;
    return errno == ERANGE && isinf(*number) ? OUT_OF_RANGE : REAL_NUMBER;
}

static bool take_imaginary_unit(const char **text)
{
    const bool found = **text && strchr("ijIJ", **text);
    *text += found;
    return found;
}

/* Parse what follows the first number of a complex one, which is in `value->re`. */
static enum numeral take_imaginary(const char **text, struct value *value)
{
    if (take_imaginary_unit(text)) {
        *value = (struct value){0, value->re};
        return COMPLEX_NUMBER;
    }
    if (**text != '+' && **text != '-')
        return REAL_NUMBER;
    *text += !strncmp(*text, "+-", 2); /* as older NumPy writes it */
    const enum numeral found = take_real(text, &value->im);
    if (found != REAL_NUMBER)
        return found;
    return take_imaginary_unit(text) ? COMPLEX_NUMBER : NOT_A_NUMBER;
}

enum numeral numeral_parse(const char *text, struct value *value)
{
    const bool bracketed = *text == '(';
    text += bracketed;
    value->im = 0;
    enum numeral found = take_real(&text, &value->re);
    if (found == REAL_NUMBER)
        found = take_imaginary(&text, value);
    if (found == OUT_OF_RANGE)
        return found;
    /* A spreadsheet's (1.5) is negative, so brackets are for complex numbers only. */
    if (bracketed)
        return found == COMPLEX_NUMBER && !strcmp(text, ")") ? found : NOT_A_NUMBER;
    return *text ? NOT_A_NUMBER : found;
}

bool numeral_parse_count(const char *text, int64_t *count)
{
    char *end = NULL;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return end != text && !*end && !errno && *count >= 0;
}

int numeral_print(char text[NUMERAL_CAPACITY], double number)
{
    /* 17 digits always suffice, but would turn 0.1 into 0.10000000000000001. */
    const int length = snprintf(text, NUMERAL_CAPACITY, "%.15g", isnan(number) ? NAN : number);
    if (isnan(number) || strtod(text, NULL) == number)
        return length;
    return snprintf(text, NUMERAL_CAPACITY, "%.17g", number);
}
