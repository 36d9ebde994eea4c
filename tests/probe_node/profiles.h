/* Running a short probe, and looking into its profile. */
#ifndef SLUICE_TESTS_PROBE_NODE_PROFILES_H
#define SLUICE_TESTS_PROBE_NODE_PROFILES_H

#include "machine/profile_json.h"
#include "support/test.h"

#include <sluice/probe.h>

static inline double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* The entries of the list for `test`, where `key`, unless that is NULL, has this `value`. */
static inline int count_where(const json_t *profile, const char *list, const char *test,
                              const char *key, double value)
{
    const json_t *entries = json_object_get(profile, list);
    int count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        count += strcmp(text_in(entry, "test"), test) == 0 &&
                 (!key || (json_object_get(entry, key) && number_in(entry, key) == value));
    }
    return count;
}

static inline int count_of(const json_t *profile, const char *list, const char *test)
{
    return count_where(profile, list, test, NULL, 0);
}

/* The text of the first skip or fault of `test`; empty if there is none. */
static inline const char *remark(const json_t *profile, const char *list, const char *test)
{
    const json_t *entries = json_object_get(profile, list);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (strcmp(text_in(json_array_get(entries, i), "test"), test) == 0)
            return text_in(json_array_get(entries, i), strcmp(list, "faults") ? "why" : "text");
    return "";
}

static inline void assert_no_faults(const json_t *profile)
{
    const json_t *fault = json_array_get(json_object_get(profile, "faults"), 0);
    require(!fault, "%s: %s", text_in(fault, "test"), text_in(fault, "text"));
}

static inline void check_spreads(const json_t *figures)
{
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        const double sign = strstr(text_in(figure, "unit"), "/s") ? -1 : 1;
        const double median = number_in(figure, "median");
        require(median > 0 && sign * number_in(figure, "best") <= sign * median &&
                    sign * median <= sign * number_in(figure, "worst") &&
                    number_in(figure, "trials") >= 3,
                "%s has no proper spread", text_in(figure, "test"));
    }
}

/* NULL on all ranks but the first. */
static inline json_t *profile_of(sluice_flow *flow, sluice_probe_spec spec)
{
    char *text = NULL;
    assert_ok(sluice_probe(flow, &spec, &text));
    assert_int_equal(text != NULL, sluice_flow_rank(flow) == 0);
    json_t *profile = text ? json_loads(text, 0, NULL) : NULL;
    require(profile || !text, "the profile is no JSON");
    free(text);
    check_spreads(json_object_get(profile, "figures"));
    return profile;
}

/* On a flow of its own, with one more setting or NULL. */
static inline json_t *profile_with(const char *setting, sluice_probe_spec spec)
{
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create(
        (const char *const[]){"threads=2", "host-memory=16M", setting, NULL}, &flow));
    json_t *profile = profile_of(flow, spec);
    sluice_flow_destroy(flow);
    return profile;
}

#endif
