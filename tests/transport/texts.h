/* Problems for tests, written as C strings with ' in place of ". */
#ifndef SLUICE_TESTS_TRANSPORT_TEXTS_H
#define SLUICE_TESTS_TRANSPORT_TEXTS_H

#include "support/test.h"

#include <jansson.h>

/* Free it. */
static inline char *with_double_quotes(const char *text)
{
    char *quoted = strdup(text);
    require(quoted, "no memory");
    for (char *at = quoted; (at = strchr(at, '\''));)
        *at = '"';
    return quoted;
}

static inline json_t *json_of(const char *text)
{
    char *quoted = with_double_quotes(text);
    json_t *json = json_loads(quoted, 0, NULL);
    require(json, "no JSON: %s", quoted);
    free(quoted);
    return json;
}

/* Merge `changes` into `json` and the objects in it, and return it. */
static inline json_t *changed(json_t *json, const char *changes)
{
    json_t *patch = json_of(changes);
    assert_int_equal(json_object_update_recursive(json, patch), 0);
    json_decref(patch);
    return json;
}

#endif
