#include "probe_span.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool next_test(const struct profile *profile, struct span *test)
{
    const struct figure *first = test->first ? test->first + test->count : profile->figures;
    const struct figure *end = first;
    while (end < profile->figures + profile->count && end->place == first->place &&
           strcmp(end->test, first->test) == 0)
        end++;
    *test = (struct span){first, (size_t)(end - first)};
    return test->count > 0;
}

bool next_size(struct span test, struct span *size)
{
    if (!test.count)
        return false;
    const struct figure *first = size->first ? size->first + size->count : test.first;
    const struct figure *end = first;
    while (end < test.first + test.count && end->size == first->size)
        end++;
    *size = (struct span){first, (size_t)(end - first)};
    return size->count > 0;
}

struct span test_at(const struct profile *profile, int place, const char *test)
{
    for (struct span span = {0}; next_test(profile, &span) && span.first->place <= place;)
        if (span.first->place == place && strcmp(span.first->test, test) == 0)
            return span;
    return (struct span){0};
}

struct span test_named(const struct profile *profile, const char *test)
{
    return test_at(profile, test_place(test, false), test);
}

struct span at_size(struct span test, int64_t size)
{
    for (struct span span = {0}; next_size(test, &span);)
        if (span.first->size == size)
            return span;
    return (struct span){0};
}

struct test_kind kind_of(struct span span)
{
    return test_kind(span.first->place, span.first->test);
}

struct span headline(struct span test, struct span other)
{
    struct span chosen = {0};
    size_t most_of_other = 0;
    for (struct span size = {0}; next_size(test, &size);) {
        const size_t of_other = at_size(other, size.first->size).count;
        const bool wins_a_tie = !less_is_better(size.first->unit);
        if (of_other && (size.count > chosen.count ||
                         (size.count == chosen.count && of_other + wins_a_tie > most_of_other))) {
            chosen = size;
            most_of_other = of_other;
        }
    }
    return chosen;
}

static int rising(const void *first, const void *second)
{
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

double median_of(double values[], size_t count)
{
    qsort(values, count, sizeof *values, rising);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

struct overall overall_of(struct span span)
{
    const double sign = less_is_better(span.first->unit) ? -1 : 1;
    struct overall overall = {span.first->best, span.first->worst, NAN, NAN, span.first};
    double *values = malloc(2 * span.count * sizeof *values);
    for (size_t i = 0; i < span.count; i++) {
        const struct figure *figure = &span.first[i];
        overall.best = sign * fmax(sign * overall.best, sign * figure->best);
        overall.worst = sign * fmin(sign * overall.worst, sign * figure->worst);
        if (sign * figure->median < sign * overall.slowest->median)
            overall.slowest = figure;
        if (values) {
            values[i] = figure->median;
            values[span.count + i] = figure->best;
        }
    }
    if (values) {
        overall.median = median_of(values, span.count);
        overall.typical_best = median_of(values + span.count, span.count);
    }
    free(values);
    return overall;
}

struct subject_words subject_words(const struct profile *profile, const struct figure *figure)
{
    static const char *const prefixes[INDEX_COUNT] = {", GPU",    " to GPU", ", NUMA",
                                                      " to NUMA", ", rank",  " to rank"};
    const bool has_peer = figure->peer_host >= 0 && figure->peer_host != figure->host;
    const bool has_ranks =
        length_in(json_array_get(profile->hosts, (size_t)figure->host), "ranks") > 1;
    struct subject_words words;
    int length =
        snprintf(words.text, sizeof words.text, "%.255s%s%.255s", host_name(profile, figure->host),
                 has_peer ? " to " : "", has_peer ? host_name(profile, figure->peer_host) : "");
    const bool names_ranks =
        has_ranks && !has_peer && figure->at[AT_GPU] < 0 && figure->at[AT_NUMA] < 0;
    for (int i = 0; i < (names_ranks ? INDEX_COUNT : AT_RANK); i++)
        if (figure->at[i] >= 0)
            length += snprintf(words.text + length, sizeof words.text - (size_t)length, "%s %d",
                               prefixes[i], figure->at[i]);
    return words;
}

struct subject_words place_words(const json_t *object)
{
    struct subject_words words;
    const int gpu = index_in(object, "gpu");
    snprintf(words.text, sizeof words.text, gpu < 0 ? "%.255s" : "%.255s, GPU %d",
             text_in(object, "host"), gpu);
    return words;
}
