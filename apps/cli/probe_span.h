/* Runs of a profile's sorted figures: those of one test, or of one test at one size. */
#ifndef SLUICE_CLI_PROBE_SPAN_H
#define SLUICE_CLI_PROBE_SPAN_H

#include "probe_profile.h"

struct span {
    const struct figure *first;
    size_t count;
};

/* Step from a span of zeros through the profile's tests. False after the last. */
bool next_test(const struct profile *profile, struct span *test);
/* The same through the sizes of a test. */
bool next_size(struct span test, struct span *size);

/* These are empty if there are no such figures. */
struct span test_at(const struct profile *profile, int place, const char *test);
struct span test_named(const struct profile *profile, const char *test);
struct span at_size(struct span test, int64_t size);

struct test_kind kind_of(struct span span);

/*
 * The figures that stand for a test: at the size that most of its subjects have, among those that
 * `other` has too. Of such sizes it takes the smallest for times, and the largest for rates.
 */
struct span headline(struct span test, struct span other);

struct overall {
    double best, worst;  /* of all trials */
    double median;       /* of the subjects' medians */
    double typical_best; /* the median of their best trials */
    const struct figure *slowest;
};

/* Of a span that is not empty. */
struct overall overall_of(struct span span);

/* It sorts `values`, of which there is at least one. */
double median_of(double values[], size_t count);

struct subject_words {
    char text[640];
};

/* Such as "n1, GPU 0 to GPU 1". */
struct subject_words subject_words(const struct profile *profile, const struct figure *figure);
/* The same for the "host" and "gpu" of a JSON object. */
struct subject_words place_words(const json_t *object);

#endif
