/* A profile, checked and indexed for the reports. Its text holds no control characters. */
#ifndef SLUICE_CLI_PROBE_PROFILE_H
#define SLUICE_CLI_PROBE_PROFILE_H

#include "probe_tests.h"

#include <jansson.h>
#include <sluice/status.h>

/* What a figure is of, beside its host. -1 where one does not apply. */
enum index { AT_GPU, AT_PEER_GPU, AT_NUMA, AT_PEER_NUMA, AT_RANK, AT_PEER_RANK, INDEX_COUNT };
extern const char *const index_keys[INDEX_COUNT];

struct figure {
    const char *test, *unit;
    int place;           /* of its test */
    int host, peer_host; /* in the profile's list, or -1 */
    int at[INDEX_COUNT];
    int64_t size; /* 0 if it is no point of a curve */
    double best, median, worst;
    int trials;
};

static inline bool crosses_numa(const struct figure *figure)
{
    return figure->at[AT_PEER_NUMA] >= 0 && figure->at[AT_NUMA] != figure->at[AT_PEER_NUMA];
}

/* Of numbers in JSON: more than a profile's own, and too few to show binary fractions. */
enum { PRINTED_DIGITS = 12 };

struct profile {
    json_t *json, *hosts;
    json_t *host_numbers; /* by name */
    int host_count;
    struct figure *figures; /* by test, then size, then subject */
    size_t count;
};

/* A failure names `name`. Release the profile whatever these return. */
sluice_status profile_index_file(const char *path, struct profile *out);
sluice_status profile_index_text(const char *text, const char *name, struct profile *out);
void profile_release(struct profile *profile);

/* "" for -1. */
const char *host_name(const struct profile *profile, int host);

/* The string at `key`, or ""; the number, or 0; the index, or -1; the length of the list, or 0. */
const char *text_in(const json_t *object, const char *key);
double number_in(const json_t *object, const char *key);
int index_in(const json_t *object, const char *key);
int length_in(const json_t *object, const char *key);

/* The order of two figures' subjects within one profile. */
int compare_subjects(const struct figure *a, const struct figure *b);

#endif
