/* What every benchmark program needs: its options, a clock, and a way to give up. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <sluice/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { MAX_PAIRS = 999, EXIT_USAGE = 2, EXIT_UNMEASURED = 77 };

struct defaults {
    const char *size_meaning; /* for --help */
    int64_t size, quick_size;
    int pairs;
};

struct options {
    int64_t size;
    int pairs;
    const char *peer; /* try only the peer's configurations whose names hold this text */
    const char *only; /* run only the layouts or parts whose names hold this text */
    bool is_quick;
    bool judged; /* the run is the one for which the targets are stated */
};

struct options options_parse(int argc, char **argv, const struct defaults *defaults);

/* A whole number from 1 to `most`; anything else ends the program. */
int64_t parse_count(const char *name, const char *text, int64_t most);

/* Seconds, from some fixed time. */
double now(void);

_Noreturn void die(const char *format, ...) SLUICE_PRINTF(1, 2);

/* Zeroed memory, or the end of the program. */
void *allocate(int64_t count, size_t size);

#endif
