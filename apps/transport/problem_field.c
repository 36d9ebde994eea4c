#include "problem_field.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 64, TEXT_CAPACITY = 400 };

struct field field_member(const struct field *object, const char *key)
{
    struct field member = {.json = json_object_get(object->json, key)};
    snprintf(member.path, sizeof member.path, "%s%s%.*s", object->path, *object->path ? "." : "",
             LONGEST_WORD, key);
    return member;
}

struct field field_item(const struct field *list, int64_t index)
{
    struct field item = {.json = json_array_get(list->json, (size_t)index)};
    snprintf(item.path, sizeof item.path, "%s[%" PRId64 "]", list->path, index);
    return item;
}

sluice_status field_fail(const struct field *field, const char *format, ...)
{
    char text[TEXT_CAPACITY];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return sluice_fail(SLUICE_EINPUT, "%s %s", *field->path ? field->path : "the problem", text);
}

static void describe(const json_t *json, char *text, size_t capacity)
{
    if (json_is_number(json))
        snprintf(text, capacity, "%.15g", json_number_value(json));
    else if (json_is_string(json))
        snprintf(text, capacity, "the string \"%.*s\"", LONGEST_WORD, json_string_value(json));
    else if (json_is_array(json))
        snprintf(text, capacity, "a list of %zu", json_array_size(json));
    else if (json_is_object(json))
        snprintf(text, capacity, "an %sobject", json_object_size(json) ? "" : "empty ");
    else if (json_is_boolean(json))
        snprintf(text, capacity, "%s", json_is_true(json) ? "true" : "false");
    else
        snprintf(text, capacity, "null");
}

sluice_status field_refuse(const struct field *field, const char *format, ...)
{
    char wanted[TEXT_CAPACITY];
    va_list args;
    va_start(args, format);
    vsnprintf(wanted, sizeof wanted, format, args);
    va_end(args);
    if (!field->json)
        return field_fail(field, "is missing; it must be %s", wanted);
    char found[2 * LONGEST_WORD];
    describe(field->json, found, sizeof found);
    return field_fail(field, "must be %s, not %s", wanted, found);
}

static int least_of(int a, int b)
{
    return a < b ? a : b;
}

/* The fewest letters to add, drop, change or swap with a neighbour, whatever their case. */
static int edit_distance(const char *a, const char *b)
{
    const int rows = (int)strnlen(a, LONGEST_WORD), cols = (int)strnlen(b, LONGEST_WORD);
    int edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= cols; j++) {
            int best = i + j;
            if (i && j) {
                const bool differ =
                    tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
                best = least_of(edits[i - 1][j - 1] + differ,
                                least_of(edits[i - 1][j], edits[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = least_of(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][cols];
}

/* NULL if none has even half of its letters in common with `word`, or if two are as near. */
static const char *nearest(const char *word, const char *const known[])
{
    const char *best = NULL;
    int least = LONGEST_WORD + 1;
    for (; *known; known++) {
        const int edits = edit_distance(word, *known);
        const size_t longer = strlen(strlen(word) > strlen(*known) ? word : *known);
        if (2 * (size_t)edits > longer || edits > least)
            continue;
        best = edits < least ? *known : NULL;
        least = edits;
    }
    return best;
}

static void join(const char *const words[], const char *last_link, char text[TEXT_CAPACITY])
{
    enum { MOST_WORDS = 16 };
    *text = '\0';
    for (int i = 0; words[i] && i <= MOST_WORDS; i++) {
        const size_t used = strlen(text);
        const char *link = words[i + 1] ? ", " : last_link;
        snprintf(text + used, TEXT_CAPACITY - used, "%s%s", i ? link : "",
                 i < MOST_WORDS ? words[i] : "...");
    }
}

sluice_status field_unknown(const struct field *field, const char *verb, const char *word,
                            const char *const known[])
{
    const char *guess = nearest(word, known);
    if (guess)
        return field_fail(field, "%s '%.*s'; did you mean '%s'?", verb, LONGEST_WORD, word, guess);
    char list[TEXT_CAPACITY];
    join(known, " or ", list);
    return field_fail(field, "%s '%.*s'; choose from %s", verb, LONGEST_WORD, word, list);
}

static int index_of(const char *word, const char *const words[])
{
    for (int i = 0; words[i]; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    return -1;
}

sluice_status field_object(const struct field *field, const char *const keys[])
{
    if (!json_is_object(field->json)) {
        char list[TEXT_CAPACITY];
        join(keys, " and ", list);
        return field_refuse(field, "an object, whose keys are %s", list);
    }
    for (void *at = json_object_iter(field->json); at; at = json_object_iter_next(field->json, at))
        if (index_of(json_object_iter_key(at), keys) < 0)
            return field_unknown(field, "has the unknown key", json_object_iter_key(at), keys);
    return SLUICE_OK;
}

sluice_status field_list(const struct field *field, int64_t length, const char *items)
{
    if (json_is_array(field->json) && json_array_size(field->json) == (size_t)length)
        return SLUICE_OK;
    return field_refuse(field, "a list of %" PRId64 " (%s)", length, items);
}

/* What `json` fails to be, or NULL. */
static const char *unmet_demand(const json_t *json, enum sign sign)
{
    if (!json_is_number(json))
        return "a number";
    const double value = json_number_value(json);
    if (sign == POSITIVE && value <= 0)
        return "positive";
    if (sign == POSITIVE && value < 1 / LARGEST_NUMBER)
        return "at least 1e-30";
    return fabs(value) <= LARGEST_NUMBER ? NULL : "at most 1e30 in size";
}

static bool is_acceptable(const json_t *json, enum sign sign)
{
    return !unmet_demand(json, sign) && (sign == ANY_SIGN || json_number_value(json) >= 0);
}

sluice_status field_number(const struct field *field, enum sign sign, double *out)
{
    *out = json_number_value(field->json);
    if (is_acceptable(field->json, sign))
        return SLUICE_OK;
    if (sign == NOT_NEGATIVE && *out < 0)
        return field_fail(field, "is %.15g, but cannot be negative", *out);
    return field_refuse(field, "%s", unmet_demand(field->json, sign));
}

sluice_status field_numbers(const struct field *field, int64_t length, const char *items,
                            enum sign sign, double out[])
{
    const sluice_status status = field_list(field, length, items);
    for (int64_t i = 0; !status && i < length; i++) {
        const json_t *json = json_array_get(field->json, (size_t)i);
        if (!is_acceptable(json, sign)) { /* only then is a path worth its cost */
            const struct field item = field_item(field, i);
            return field_number(&item, sign, &out[i]);
        }
        out[i] = json_number_value(json);
    }
    return status;
}

sluice_status field_whole(const struct field *field, int64_t least, int64_t most, int64_t *out)
{
    const double value = json_number_value(field->json);
    if (!json_is_number(field->json) || value != floor(value) || value < (double)least ||
        value > (double)most)
        return field_refuse(field, "a whole number from %" PRId64 " to %" PRId64, least, most);
    *out = (int64_t)value;
    return SLUICE_OK;
}

sluice_status field_switch(const struct field *field, bool *out)
{
    *out = json_is_true(field->json);
    return json_is_boolean(field->json) ? SLUICE_OK : field_refuse(field, "true or false");
}

sluice_status field_choice(const struct field *field, const char *const choices[], int *out)
{
    const char *word = json_string_value(field->json);
    if (!word) {
        char list[TEXT_CAPACITY];
        join(choices, " or ", list);
        return field_refuse(field, "a string: %s", list);
    }
    const int index = index_of(word, choices);
    if (index < 0)
        return field_unknown(field, "cannot be", word, choices);
    *out = index;
    return SLUICE_OK;
}
