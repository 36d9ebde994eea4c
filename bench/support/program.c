#include "support/program.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { QUICK_PAIRS = 3, MAX_SIZE = 10000000 };

_Noreturn static void usage(const struct defaults *defaults, int status)
{
    fprintf(status ? stderr : stdout,
            "usage: %s [--quick] [--size N] [--pairs P] [--peer TEXT] [--only TEXT]\n"
            "  --quick      a tiny size, to see that it works\n"
            "  --size N     %s (%" PRId64 ")\n"
            "  --pairs P    timed pairs for each ratio (%d)\n"
            "  --peer TEXT  try only the peer's configurations whose names hold TEXT\n"
            "  --only TEXT  run only the layouts or parts whose names hold TEXT\n"
            "Sluice's settings come from SLUICE_TILE, SLUICE_THREADS and so on.\n",
            program_invocation_short_name, defaults->size_meaning, defaults->size, defaults->pairs);
    exit(status);
}

struct options options_parse(int argc, char **argv, const struct defaults *defaults)
{
    static const struct option known[] = {
        {"quick", no_argument, NULL, 'q'},
        {"size", required_argument, NULL, 's'},
        {"pairs", required_argument, NULL, 'p'},
        {"peer", required_argument, NULL, 'c'},
        {"only", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.peer = "", .only = ""};
    for (int letter = 0; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (letter == 'q')
            options.is_quick = true;
        else if (letter == 's')
            options.size = parse_count("--size", optarg, MAX_SIZE);
        else if (letter == 'p')
            options.pairs = (int)parse_count("--pairs", optarg, MAX_PAIRS);
        else if (letter == 'c')
            options.peer = optarg;
        else if (letter == 'o')
            options.only = optarg;
        else
            usage(defaults, letter == 'h' ? 0 : EXIT_USAGE);
    }
    if (optind < argc)
        usage(defaults, EXIT_USAGE);

    if (!options.size)
        options.size = options.is_quick ? defaults->quick_size : defaults->size;
    if (!options.pairs)
        options.pairs = options.is_quick ? QUICK_PAIRS : defaults->pairs;
    options.judged =
        options.size == defaults->size && options.pairs >= defaults->pairs && !*options.peer;
    return options;
}

int64_t parse_count(const char *name, const char *text, int64_t most)
{
    char *end = NULL;
    const int64_t count = strtoll(text, &end, 10);
    if (*end || count < 1 || count > most) {
        fprintf(stderr, "%s: %s must be a whole number from 1 to %" PRId64 ", not '%s'\n",
                program_invocation_short_name, name, most, text);
        exit(EXIT_USAGE);
    }
    return count;
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory)
        die("no memory for %" PRId64 " items of %zu bytes", count, size);
    return memory;
}
