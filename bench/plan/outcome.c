#include "outcome.h"

#include "support/child.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { MOST_WORDS = 32 };

static void read_outcome(const char *text, struct outcome *out)
{
    json_t *json = json_loads(text, 0, NULL);
    const char *limit = NULL;
    if (json_unpack(json, "{s:F, s:F, s:{s:F, s:F}, s:{s:F}, s:i, s:s, s?F}", "seconds",
                    &out->seconds, "gflops", &out->gflops, "bytes", "network", &out->network_bytes,
                    "from_file", &out->file_bytes, "peak_bytes", "host", &out->host_bytes, "tile",
                    &out->tile, "limited_by", &limit, "backward_error", &out->backward_error) != 0)
        die("sluice printed no figures: %s", text);
    snprintf(out->limit, sizeof out->limit, "%s", limit);
    json_decref(json);
}

static double cpu_seconds_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

struct outcome outcome_of(const char *launcher, const char *profile, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    static const char program[] = BENCH_PROGRAMS "/sluice";
    const char *command[MOST_WORDS] = {launcher,  program,     "--json",
                                       "--quiet", "--profile", profile};
    int count = 6;
    for (char *rest = line; rest && count + 1 < MOST_WORDS;)
        command[count++] = strsep(&rest, " ");

    struct outcome outcome = {.backward_error = NAN, .cpu_seconds = -cpu_seconds_of_children()};
    double resident_bytes = 0;
    char *text = child_output(launcher ? command : command + 1, &resident_bytes);
    outcome.cpu_seconds += cpu_seconds_of_children();
    read_outcome(text, &outcome);
    free(text);
    return outcome;
}
