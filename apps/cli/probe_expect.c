#include "probe_expect.h"

#include "print.h"
#include "probe_summary.h"
#include "probe_units.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct trial {
    struct units ours, theirs;
    double tolerance;
    json_t *verdicts; /* one for each of our units */
    int checks;
    bool lacks_memory;
};

static void fail_unit(struct trial *trial, int unit, const char *format, ...) SLUICE_PRINTF(3, 4);

static void fail_unit(struct trial *trial, int unit, const char *format, ...)
{
    json_t *verdict = json_array_get(trial->verdicts, (size_t)unit);
    va_list args;
    va_start(args, format);
    trial->lacks_memory |= json_array_append_new(json_object_get(verdict, "failures"),
                                                 json_vsprintf(format, args)) != 0;
    va_end(args);
    json_object_set_new(verdict, "passed", json_false());
}

static void judge_value(struct trial *trial, int unit, struct span test, double value,
                        double expected)
{
    const char *measure = test.first->unit;
    const double loss = less_is_better(measure) ? value / expected - 1 : 1 - value / expected;
    json_t *checks = json_object_get(json_array_get(trial->verdicts, (size_t)unit), "checks");
    json_integer_set(checks, json_integer_value(checks) + 1);
    trial->checks++;
    if (loss > trial->tolerance + 1e-9)
        fail_unit(trial, unit, "%s is %s, %.3g%% worse than the reference's %s", test.first->test,
                  quantity_words(value, measure).text, 100 * loss,
                  quantity_words(expected, measure).text);
}

/* Whether the profile measured, or tried to measure, tests with the same first word. */
static bool was_tried(const struct profile *profile, const char *test)
{
    const size_t length = strcspn(test, ".");
    for (struct span span = {0}; next_test(profile, &span);)
        if (strncmp(span.first->test, test, length) == 0)
            return true;
    const json_t *skipped = json_object_get(profile->json, "skipped");
    for (size_t i = 0; i < json_array_size(skipped); i++)
        if (strncmp(text_in(json_array_get(skipped, i), "test"), test, length) == 0)
            return true;
    return false;
}

/* A slow part gets less far along a curve, so each is judged at the last size that both reached. */
static void judge_test(struct trial *trial, struct span theirs)
{
    const struct figure *first = theirs.first;
    const struct span ours = test_at(trial->ours.profile, first->place, first->test);
    const bool have_like_pairs =
        (trial->ours.profile->host_count > 1) == (trial->theirs.profile->host_count > 1);
    if (first->peer_host >= 0 && !have_like_pairs) /* on one node, pairs are of ranks */
        return;
    units_forget(&trial->ours);
    units_forget(&trial->theirs);
    for (struct span size = {0}; next_size(ours, &size);) {
        trial->lacks_memory |= !units_take(&trial->ours, size);
        trial->lacks_memory |= !units_take(&trial->theirs, at_size(theirs, size.first->size));
        for (int i = 0; i < trial->ours.count; i++) {
            struct unit *unit = &trial->ours.each[i];
            const double expected = unit->value >= 0 ? units_typical(&trial->theirs, unit) : 0;
            if (expected > 0) {
                unit->judged_value = unit->value;
                unit->expected = expected;
            }
        }
    }
    const bool needs_a_peer =
        first->peer_host >= 0 || first->at[AT_PEER_GPU] >= 0 || crosses_numa(first);
    const bool is_due = !needs_a_peer && was_tried(trial->ours.profile, first->test);
    for (int i = 0; i < trial->ours.count; i++) {
        const struct unit *unit = &trial->ours.each[i];
        if (unit->expected > 0)
            judge_value(trial, i, theirs, unit->judged_value, unit->expected);
        else if (is_due && !unit->most_figures && (unit->gpu >= 0) == (first->at[AT_GPU] >= 0))
            fail_unit(trial, i, "%s was not measured", first->test);
    }
}

static double amount_in(const json_t *description, const char *key)
{
    return length_in(description, key) + number_in(description, key);
}

/* A lost GPU or memory module leaves no slow figure behind. */
static void judge_inventory(struct trial *trial, const char *key, const char *name)
{
    const bool is_bytes = strstr(key, "bytes");
    for (int i = 0; i < trial->theirs.count; i++) {
        struct unit *unit = &trial->theirs.each[i];
        unit->value =
            json_object_get(unit->description, key) ? amount_in(unit->description, key) : -1;
    }
    trial->theirs.latest = NULL;
    for (int i = 0; i < trial->ours.count; i++) {
        const struct unit *unit = &trial->ours.each[i];
        const double value = amount_in(unit->description, key);
        const double expected = floor(units_typical(&trial->theirs, unit));
        if (is_bytes && value < expected * (1 - fmax(trial->tolerance, 0.01)))
            fail_unit(trial, i, "%s: %s, where the reference has %s", name, bytes_words(value).text,
                      bytes_words(expected).text);
        else if (!is_bytes && value < expected)
            fail_unit(trial, i, "%s: %.0f, where the reference has %.0f", name, value, expected);
    }
}

static void judge_faults(struct trial *trial)
{
    const struct profile *profile = trial->ours.profile;
    const json_t *faults = json_object_get(profile->json, "faults");
    units_forget(&trial->ours);
    for (size_t i = 0; i < json_array_size(faults); i++) {
        const json_t *fault = json_array_get(faults, i);
        const int host = index_in(profile->host_numbers, text_in(fault, "host"));
        const int unit = host < 0 ? -1 : unit_of(&trial->ours, host, index_in(fault, "gpu"));
        if (unit >= 0 && trial->ours.each[unit].most_figures++ == 0)
            fail_unit(trial, unit, "%s failed: %s", text_in(fault, "test"), text_in(fault, "text"));
    }
}

static void judge(struct trial *trial)
{
    for (int i = 0; i < trial->ours.count; i++) {
        const struct unit *unit = &trial->ours.each[i];
        trial->lacks_memory |=
            json_array_append_new(trial->verdicts,
                                  json_pack("{s:s, s:o*, s:b, s:i, s:[]}", "host",
                                            host_name(trial->ours.profile, unit->host), "gpu",
                                            unit->gpu < 0 ? NULL : json_integer(unit->gpu),
                                            "passed", true, "checks", 0, "failures")) != 0;
    }
    judge_faults(trial);
    judge_inventory(trial, "gpus", "GPUs");
    judge_inventory(trial, "cores", "cores");
    judge_inventory(trial, "memory_bytes", "memory");
    for (struct span test = {0}; next_test(trial->theirs.profile, &test);)
        if (kind_of(test).judging != NOT_JUDGED)
            judge_test(trial, test);
}

sluice_status verdicts_add(struct profile *profile, const struct profile *reference,
                           double tolerance)
{
    struct trial trial = {.tolerance = tolerance, .verdicts = json_array()};
    if (units_open(profile, &trial.ours) && units_open(reference, &trial.theirs))
        judge(&trial);
    else
        trial.lacks_memory = true;
    units_close(&trial.ours);
    units_close(&trial.theirs);

    int failed = 0;
    for (size_t i = 0; i < json_array_size(trial.verdicts); i++)
        failed += length_in(json_array_get(trial.verdicts, i), "failures") > 0;
    json_t *expect = json_pack("{s:f, s:i, s:o}", "tolerance", 100 * tolerance, "failed", failed,
                               "verdicts", trial.verdicts);
    const bool is_judged = trial.checks || failed;
    if (is_judged && !trial.lacks_memory)
        trial.lacks_memory = json_object_set(profile->json, "expect", expect) != 0;
    json_decref(expect);
    if (trial.lacks_memory)
        return sluice_fail(SLUICE_ENOMEM, "no memory for the verdicts");
    return is_judged ? SLUICE_OK
                     : sluice_fail(SLUICE_EINPUT, "the reference has no figure of a host or GPU in "
                                                  "common with this profile, so nothing is judged");
}

static void print_verdict(const json_t *verdict, double tolerance, FILE *stream)
{
    const json_t *failures = json_object_get(verdict, "failures");
    const int checks = index_in(verdict, "checks");
    const struct subject_words name = place_words(verdict);
    if (json_array_size(failures))
        print_wrapped(stream, "FAIL", "%s", name.text);
    else if (checks)
        print_wrapped(stream, "pass", "%s: %d figure%s within %g%%", name.text, checks,
                      plural(checks), tolerance);
    else
        print_wrapped(stream, "unjudged", "%s: no figure in common with the reference", name.text);
    for (size_t i = 0; i < json_array_size(failures); i++)
        print_wrapped(stream, "", "%s", json_string_value(json_array_get(failures, i)));
}

/* Failures come last, where a long list does not scroll them away. */
void verdicts_print(const struct profile *profile, FILE *stream)
{
    const json_t *expect = json_object_get(profile->json, "expect");
    const json_t *verdicts = json_object_get(expect, "verdicts");
    if (expect)
        fputc('\n', stream);
    for (int failed = 0; failed < 2; failed++)
        for (size_t i = 0; i < json_array_size(verdicts); i++)
            if ((length_in(json_array_get(verdicts, i), "failures") > 0) == failed)
                print_verdict(json_array_get(verdicts, i), number_in(expect, "tolerance"), stream);
}
