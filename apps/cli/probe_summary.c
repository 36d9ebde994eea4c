#include "probe_summary.h"

#include "print.h"
#include "probe_span.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 80, MARGIN = 10, MOST_FINDINGS = 12, MOST_REASONS = 8 };

void print_wrapped(FILE *stream, const char *label, const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    int column = fprintf(stream, "%-*s", MARGIN - 1, label);
    for (const char *word = text; *word; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (column >= MARGIN && column + 1 + length > COLUMNS)
            column = fprintf(stream, "\n%*s", MARGIN - 1, "") - 1;
        column += fprintf(stream, " %.*s", length, word);
        word += length;
    }
    fputc('\n', stream);
}

static json_t *object_at(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

json_t *skipped_by_reason(const struct profile *profile)
{
    json_t *reasons = json_object();
    const json_t *skipped = json_object_get(profile->json, "skipped");
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        const json_t *entry = json_array_get(skipped, i);
        json_t *reason = object_at(reasons, text_in(entry, "why"));
        json_object_set_new(object_at(reason, "tests"), text_in(entry, "test"), json_true());
        json_object_set_new(object_at(reason, "hosts"), text_in(entry, "host"), json_true());
    }
    return reasons;
}

static void print_machine(const struct profile *profile, FILE *stream)
{
    const json_t *host = json_array_get(profile->hosts, 0);
    const json_t *mpi = json_object_get(profile->json, "mpi");
    const int ranks = index_in(profile->json, "ranks");
    print_wrapped(stream, "probed", "%d node%s with %d rank%s, in %.1f s, at %s",
                  profile->host_count, plural(profile->host_count), ranks, plural(ranks),
                  number_in(profile->json, "seconds"), text_in(profile->json, "created"));
    print_wrapped(stream, profile->host_count > 1 ? "first" : "node", "%s", text_in(host, "name"));
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        json_t *words = trait_of(host, trait);
        if (json_string_length(words))
            print_wrapped(stream, trait_names[trait], "%s", json_string_value(words));
        json_decref(words);
    }
    if (mpi)
        print_wrapped(stream, "MPI", "%s%s%s", text_in(mpi, "library"),
                      *text_in(mpi, "transport") ? ", transport " : "", text_in(mpi, "transport"));
}

/* Without a unit, in the scale in which `median` is printed. */
static struct words in_scale_of(double value, double median, const char *unit)
{
    const double printed = strtod(quantity_words(median, unit).text, NULL);
    if (printed <= 0)
        return quantity_words(value, unit);
    return quantity_words(value / pow(10, round(log10(median / printed))), "order");
}

static void print_figures(const struct profile *profile, FILE *stream)
{
    static const char row[] = "%-9s %-25s %9s %13s %8s %8s\n";
    const char *part = NULL;
    for (struct span test = {0}; next_test(profile, &test);) {
        const struct test_kind kind = kind_of(test);
        if (!kind.is_in_summary)
            continue;
        if (!part) {
            fputc('\n', stream);
            fprintf(stream, row, "", "", "size", "median", "worst", "best");
        }
        const struct span figures = headline(test, test);
        const struct overall overall = overall_of(figures);
        const char *unit = figures.first->unit;
        fprintf(stream, row, part && strcmp(part, kind.part) == 0 ? "" : kind.part, kind.label,
                size_words(figures.first->size, unit).text,
                quantity_words(overall.median, unit).text,
                in_scale_of(overall.worst, overall.median, unit).text,
                in_scale_of(overall.best, overall.median, unit).text);
        part = kind.part;
    }
}

static void print_skipped(const struct profile *profile, FILE *stream)
{
    json_t *reasons = skipped_by_reason(profile);
    size_t count = 0;
    for (void *at = json_object_iter(reasons); at && count < MOST_REASONS;
         at = json_object_iter_next(reasons, at)) {
        json_t *hosts = json_object_get(json_object_iter_value(at), "hosts");
        char *tests = names_in_words(json_object_get(json_object_iter_value(at), "tests"), 4);
        char *names =
            json_object_size(hosts) < (size_t)profile->host_count ? names_in_words(hosts, 3) : NULL;
        if (count++ == 0)
            fputc('\n', stream);
        print_wrapped(stream, "left out", "%s%s%s: %s", tests ? tests : "", names ? " on " : "",
                      names ? names : "", json_object_iter_key(at));
        free(tests);
        free(names);
    }
    if (json_object_size(reasons) > count)
        print_wrapped(stream, "", "and more, for %zu other reasons, which --html shows",
                      json_object_size(reasons) - count);
    json_decref(reasons);
}

static void print_findings(const struct profile *profile, FILE *stream)
{
    const json_t *findings = json_object_get(profile->json, "findings");
    const size_t count = json_array_size(findings);
    fputc('\n', stream);
    if (!count)
        print_wrapped(stream, "findings", "none");
    for (size_t i = 0; i < count && i < MOST_FINDINGS; i++) {
        const json_t *finding = json_array_get(findings, i);
        print_wrapped(stream, text_in(finding, "severity"), "%s", text_in(finding, "text"));
        print_wrapped(stream, "  remedy", "%s", text_in(finding, "remedy"));
    }
    if (count > MOST_FINDINGS)
        print_wrapped(stream, "", "and %zu more, which --html and --json show",
                      count - MOST_FINDINGS);
}

void summary_print(const struct profile *profile, FILE *stream)
{
    print_machine(profile, stream);
    print_figures(profile, stream);
    print_skipped(profile, stream);
    print_findings(profile, stream);
}
