/* The hosts and GPUs of a profile, each with one value for the figures of a test. */
#ifndef SLUICE_CLI_PROBE_UNITS_H
#define SLUICE_CLI_PROBE_UNITS_H

#include "probe_span.h"

struct unit {
    int host, gpu; /* `gpu` is -1 for the host itself */
    const json_t *description;
    const char *model;
    double value;                  /* -1 if it has none */
    size_t most_figures;           /* that it had at any size of the test so far */
    double judged_value, expected; /* for the caller */
};

struct units {
    const struct profile *profile;
    struct unit *each; /* a host, and then its GPUs */
    int count;
    int *firsts;               /* for each host, and one more */
    double *values;            /* room for a median */
    const struct unit *latest; /* whose typical value is known; NULL after values change */
    double typical;
};

/* False without memory. Close them either way. */
bool units_open(const struct profile *profile, struct units *out);
void units_close(struct units *units);

/* The index of a host's GPU, or else of the host. */
int unit_of(const struct units *units, int host, int gpu);

/* Call it before each test. */
void units_forget(struct units *units);

/* Set the values from a test's figures at one size; sizes must rise. False without memory. */
bool units_take(struct units *units, struct span figures);

/* The median value of the units of `like`'s model, or else of its kind; 0 if none has a value. */
double units_typical(struct units *units, const struct unit *like);

#endif
