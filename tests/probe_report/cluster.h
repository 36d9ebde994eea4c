/* The profile of a made-up cluster, healthy until a test spoils it. */
#ifndef SLUICE_TESTS_PROBE_REPORT_CLUSTER_H
#define SLUICE_TESTS_PROBE_REPORT_CLUSTER_H

#include <jansson.h>

struct cluster {
    int hosts;    /* n0, n1, ...; each has two NUMA nodes, with a rank and a GPU on each */
    double noise; /* the most by which a trial is slower than it should be, as a share */
    unsigned seed;
};

json_t *cluster_profile(struct cluster cluster);

/* Make the figures of `test` that involve `host` worse; NULL or -1 stands for any. */
void cluster_slow_down(json_t *profile, const char *test, const char *host, const char *peer,
                       int gpu, double times);

/* The value at a path such as "hosts/2/ranks", or NULL. */
json_t *at_path(const json_t *value, const char *path);

/* Replace the value of an object's key, at such a path, by some JSON. */
void set_path(json_t *value, const char *path, const char *json);

#endif
