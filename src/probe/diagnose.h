/* What the rules of the diagnosis share. Each reads a profile, and adds to its findings. */
#ifndef SLUICE_PROBE_DIAGNOSE_H
#define SLUICE_PROBE_DIAGNOSE_H

#include <jansson.h>
#include <sluice/status.h>
#include <stdbool.h>

struct diagnosis {
    const json_t *profile;
    const json_t *hosts, *figures;
    json_t *findings;
    bool lacks_memory;
};

struct finding {
    const char *kind, *severity;
    const char *host; /* NULL if it is about no host, or several */
    const char *remedy;
};

void diagnosis_add(struct diagnosis *diagnosis, struct finding finding, const char *format, ...)
    SLUICE_PRINTF(3, 4);

/* The string at `key`, or "". */
const char *text_of(const json_t *object, const char *key);
/* The index at `key`, or -1. */
int index_of(const json_t *object, const char *key);

void diagnose_setup(struct diagnosis *diagnosis);
void diagnose_slow_parts(struct diagnosis *diagnosis);
void diagnose_slow_links(struct diagnosis *diagnosis);

/* One of several figures that should be alike. Its costs are times, or the reciprocals of rates. */
struct sample {
    const json_t *figure;
    double best_cost, median_cost;
};

/* False if the figure has no positive values. */
bool sample_take(const json_t *figure, struct sample *out);

struct norm {
    double typical_cost;
    double most_cost; /* a sample whose best trial costs more is an outlier */
};

/* `margin` is the least ratio to the typical cost that is worth a finding. It sorts `samples`. */
struct norm norm_of(struct sample samples[], size_t count, double margin);

struct amount {
    char text[32];
};

/* Such as "12.5 GB/s", for a cost of the sample's kind. */
struct amount amount_of(const struct sample *sample, double cost);

#endif
