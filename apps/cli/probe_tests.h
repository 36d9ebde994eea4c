/* The tests that a profile may hold, and how their figures read. */
#ifndef SLUICE_CLI_PROBE_TESTS_H
#define SLUICE_CLI_PROBE_TESTS_H

#include <stdbool.h>
#include <stdint.h>

/* How --expect makes one value of a host's figures. */
enum judging { NOT_JUDGED, BY_WORST, BY_SUM, BY_MEDIAN };

struct test_kind {
    const char *test, *part, *label;
    bool is_in_summary;
    enum judging judging;
};

/* Where a test stands in every list, from 0. A test of a later version comes last. */
int test_place(const char *test, bool crosses_numa);
struct test_kind test_kind(int place, const char *test);

bool less_is_better(const char *unit);

struct words {
    char text[64];
};

/* Such as "12.5 GB/s". */
struct words quantity_words(double value, const char *unit);
/* Such as "1.5 MiB". */
struct words bytes_words(double bytes);
/* Whether the sizes of a test's curve are the orders of matrices, and not bytes. */
bool sizes_are_orders(const char *unit);
/* Such as "4 MiB" or "n = 2048"; empty for 0. */
struct words size_words(int64_t size, const char *unit);

#endif
