#include "probe_changes.h"

#include "print.h"
#include "probe_span.h"
#include "probe_traits.h"

#include <stdlib.h>
#include <string.h>

struct comparison {
    const struct profile *a, *b;
    double tolerance;
    json_t *setup, *tests;
    bool lacks_memory;
};

static void append(struct comparison *comparison, json_t *list, json_t *entry)
{
    comparison->lacks_memory |= json_array_append_new(list, entry) != 0;
}

/* The same change on many hosts is one entry. It takes the two strings. */
static void note(struct comparison *comparison, const char *what, const char *host, json_t *a,
                 json_t *b)
{
    const bool is_same = json_equal(a, b);
    json_t *entry = json_pack("{s:s, s:o, s:o, s:[]}", "what", what, "a", a, "b", b, "hosts");
    json_t *known = NULL;
    for (size_t i = 0; entry && !is_same && !known && i < json_array_size(comparison->setup); i++) {
        json_t *other = json_array_get(comparison->setup, i);
        if (strcmp(text_in(other, "what"), what) == 0 &&
            json_equal(json_object_get(other, "a"), a) &&
            json_equal(json_object_get(other, "b"), b))
            known = other;
    }
    if (!is_same && !known)
        append(comparison, comparison->setup, json_incref(entry));
    if (!is_same && host)
        append(comparison, json_object_get(known ? known : entry, "hosts"), json_string(host));
    json_decref(entry);
}

static void compare_hosts(struct comparison *comparison, const json_t *a, const json_t *b)
{
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        note(comparison, trait_names[trait], text_in(b, "name"), trait_of(a, trait),
             trait_of(b, trait));
}

static void compare_setups(struct comparison *comparison)
{
    const struct profile *a = comparison->a;
    const struct profile *b = comparison->b;
    note(comparison, "Sluice", NULL, json_string(text_in(a->json, "version")),
         json_string(text_in(b->json, "version")));
    note(comparison, "ranks", NULL, json_sprintf("%d", index_in(a->json, "ranks")),
         json_sprintf("%d", index_in(b->json, "ranks")));
    static const char *const keys[][2] = {{"library", "MPI"}, {"transport", "transport"}};
    for (int i = 0; i < 2; i++)
        note(comparison, keys[i][1], NULL,
             json_string(text_in(json_object_get(a->json, "mpi"), keys[i][0])),
             json_string(text_in(json_object_get(b->json, "mpi"), keys[i][0])));
    int common = 0;
    for (int i = 0; i < b->host_count; i++) {
        const int twin = index_in(a->host_numbers, host_name(b, i));
        common += twin >= 0;
        if (twin >= 0)
            compare_hosts(comparison, json_array_get(a->hosts, (size_t)twin),
                          json_array_get(b->hosts, (size_t)i));
    }
    if (!common)
        compare_hosts(comparison, json_array_get(a->hosts, 0), json_array_get(b->hosts, 0));
}

/* A difference counts if even the slower side's best trial does not reach the other's median. */
static const char *verdict_for(const struct comparison *comparison, const char *unit,
                               struct overall a, struct overall b)
{
    const double sign = less_is_better(unit) ? -1 : 1;
    const double gain = sign * (b.median - a.median);
    const double least = comparison->tolerance * a.median;
    if (gain >= -least && gain <= least)
        return "same";
    if (gain > 0)
        return sign * (b.median - a.typical_best) > 0 ? "better" : "noise";
    return sign * (a.median - b.typical_best) > 0 ? "worse" : "noise";
}

static bool is_change(const char *verdict)
{
    return strcmp(verdict, "better") == 0 || strcmp(verdict, "worse") == 0;
}

static json_t *change_of(const char *verdict, double a, double b)
{
    return json_pack("{s:o, s:o, s:o, s:s}", "a", number_or_null(a), "b", number_or_null(b),
                     "change", number_or_null(b / a - 1), "verdict", verdict);
}

static int by_subject(const void *first, const void *second)
{
    return compare_subjects(first, second);
}

/* The hosts, GPUs and pairs that changed otherwise than the test as a whole. */
static json_t *exceptions_in(struct comparison *comparison, struct span a, struct span b,
                             const char *whole)
{
    json_t *list = json_array();
    const json_t *numbers = comparison->a->host_numbers;
    for (const struct figure *figure = b.first; figure < b.first + b.count; figure++) {
        struct figure key = *figure;
        key.host = index_in(numbers, host_name(comparison->b, figure->host));
        key.peer_host = index_in(numbers, host_name(comparison->b, figure->peer_host));
        const struct figure *twin = bsearch(&key, a.first, a.count, sizeof key, by_subject);
        const char *verdict =
            twin ? verdict_for(comparison, figure->unit, overall_of((struct span){twin, 1}),
                               overall_of((struct span){figure, 1}))
                 : "";
        if (!twin || !is_change(verdict) || strcmp(verdict, whole) == 0)
            continue;
        json_t *entry = change_of(verdict, twin->median, figure->median);
        json_object_set_new(entry, "of", json_string(subject_words(comparison->b, figure).text));
        append(comparison, list, entry);
    }
    return list;
}

static void compare_test(struct comparison *comparison, struct span a, struct span b)
{
    const struct figure *first = b.first;
    const struct overall before = overall_of(a);
    const struct overall after = overall_of(b);
    const char *verdict = verdict_for(comparison, first->unit, before, after);
    json_t *entry =
        json_pack("{s:s, s:s, s:I, s:s}", "test", first->test, "label", kind_of(b).label, "size",
                  (json_int_t)first->size, "unit", first->unit);
    comparison->lacks_memory |=
        json_object_update_new(entry, change_of(verdict, before.median, after.median)) != 0;
    comparison->lacks_memory |=
        json_object_set_new(entry, "exceptions", exceptions_in(comparison, a, b, verdict)) != 0;
    append(comparison, comparison->tests, entry);
}

static bool has_finding(const struct profile *profile, const json_t *finding)
{
    const json_t *findings = json_object_get(profile->json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *other = json_array_get(findings, i);
        if (strcmp(text_in(other, "kind"), text_in(finding, "kind")) == 0 &&
            strcmp(text_in(other, "host"), text_in(finding, "host")) == 0)
            return true;
    }
    return false;
}

static json_t *only_in(struct comparison *comparison, const struct profile *one,
                       const struct profile *other)
{
    json_t *only = json_pack("{s:[], s:[], s:[]}", "hosts", "tests", "findings");
    for (int i = 0; i < one->host_count; i++)
        if (index_in(other->host_numbers, host_name(one, i)) < 0)
            append(comparison, json_object_get(only, "hosts"), json_string(host_name(one, i)));
    for (struct span test = {0}; next_test(one, &test);)
        if (!headline(test, test_at(other, test.first->place, test.first->test)).count)
            append(comparison, json_object_get(only, "tests"), json_string(test.first->test));
    const json_t *findings = json_object_get(one->json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!has_finding(other, json_array_get(findings, i)))
            append(comparison, json_object_get(only, "findings"),
                   json_incref(json_array_get(findings, i)));
    return only;
}

json_t *changes_between(const struct profile *a, const struct profile *b, double tolerance)
{
    struct comparison comparison = {a, b, tolerance, json_array(), json_array(), false};
    compare_setups(&comparison);
    for (struct span test = {0}; next_test(b, &test);) {
        const struct span other = test_at(a, test.first->place, test.first->test);
        const struct span after = headline(test, other);
        if (after.count)
            compare_test(&comparison, at_size(other, after.first->size), after);
    }
    json_t *changes = json_pack("{s:f, s:o, s:o, s:o, s:o}", "tolerance", 100 * tolerance, "setup",
                                comparison.setup, "tests", comparison.tests, "only_a",
                                only_in(&comparison, a, b), "only_b", only_in(&comparison, b, a));
    if (!comparison.lacks_memory)
        return changes;
    json_decref(changes);
    return NULL;
}
