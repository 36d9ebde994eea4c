#include "probe_report/cluster.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char host_text[] =
    "{\"cpu\": \"Some CPU\", \"vector\": \"avx2\", \"cores\": 4, \"memory_bytes\": 68719476736,"
    " \"blas\": {\"name\": \"OpenBLAS 0.3.21\", \"kernel\": \"Haswell\"}, \"fabrics\": "
    "[\"mlx5_0\"],"
    " \"numa\": [{\"index\": 0, \"cpus\": \"0-1\", \"bytes\": 34359738368},"
    "            {\"index\": 1, \"cpus\": \"2-3\", \"bytes\": 34359738368}],"
    " \"gpus\": [{\"index\": 0, \"name\": \"Some GPU\", \"bytes\": 17179869184, \"numa\": 0},"
    "            {\"index\": 1, \"name\": \"Some GPU\", \"bytes\": 17179869184, \"numa\": 1}],"
    " \"ranks\": [{\"cpus\": \"0-1\", \"cores\": [0, 1], \"numa\": [0], \"threads\": 2, \"gpus\": "
    "[0]},"
    "             {\"cpus\": \"2-3\", \"cores\": [2, 3], \"numa\": [1], \"threads\": 2, \"gpus\": "
    "[1]}]}";

struct maker {
    struct cluster cluster;
    json_t *hosts, *figures;
};

static json_t *name_of(const struct maker *maker, int host)
{
    return json_object_get(json_array_get(maker->hosts, (size_t)host), "name");
}

static json_t *add(struct maker *maker, const char *test, int rank, const char *unit, double ideal)
{
    double trials[3];
    for (int i = 0; i < 3; i++) {
        const double slowness = 1 + maker->cluster.noise * rand_r(&maker->cluster.seed) / RAND_MAX;
        trials[i] = strcmp(unit, "s") == 0 ? ideal * slowness : ideal / slowness;
    }
    const double least = fmin(trials[0], fmin(trials[1], trials[2]));
    const double most = fmax(trials[0], fmax(trials[1], trials[2]));
    const bool is_time = strcmp(unit, "s") == 0;
    json_t *figure = json_pack("{s:s, s:O, s:i, s:s, s:f, s:f, s:f, s:i}", "test", test, "host",
                               name_of(maker, rank / 2), "rank", rank, "unit", unit, "best",
                               is_time ? least : most, "median",
                               trials[0] + trials[1] + trials[2] - least - most, "worst",
                               is_time ? most : least, "trials", 3);
    json_array_append_new(maker->figures, figure);
    return figure;
}

static json_t *with(json_t *figure, const char *key, json_int_t value)
{
    json_object_set_new(figure, key, json_integer(value));
    return figure;
}

static void add_rank(struct maker *maker, int rank)
{
    const int side = rank % 2;
    for (int n = 256; n <= 4096; n *= 4) {
        const double bytes = 4.0 * n * n;
        with(add(maker, "gemm.cores.d", rank, "flop/s", 8e10 * n / (n + 64)), "size", n);
        with(with(add(maker, "gemm.gpu.d", rank, "flop/s", 7e12 * n / (n + 512)), "size", n), "gpu",
             side);
        json_t *copy = add(maker, "copy.to_gpu.pinned", rank, "B/s", bytes / (1e-5 + bytes / 25e9));
        with(with(copy, "size", (json_int_t)bytes), "gpu", side);
    }
    with(with(add(maker, "memory.copy", rank, "B/s", 4e10), "numa", side), "peer_numa", side);
    with(with(add(maker, "memory.copy", rank, "B/s", 2e10), "numa", side), "peer_numa", !side);
    json_t *share = add(maker, "gemm.cpu_share", rank, "share", 1);
    json_real_set(json_object_get(share, "median"), 0.99); /* noise is no load */
    json_real_set(json_object_get(share, "best"), 1);
    if (side == 0)
        add(maker, "disk.read", rank, "B/s", 2e9);
}

json_t *cluster_profile(struct cluster cluster)
{
    struct maker maker = {cluster, json_array(), json_array()};
    for (int i = 0; i < cluster.hosts; i++) {
        json_t *host = json_loads(host_text, 0, NULL);
        json_object_set_new(host, "name", json_sprintf("n%d", i));
        json_array_append_new(maker.hosts, host);
        with(at_path(host, "ranks/0"), "rank", 2 * i);
        with(at_path(host, "ranks/1"), "rank", 2 * i + 1);
        add_rank(&maker, 2 * i);
        add_rank(&maker, 2 * i + 1);
        for (int peer = 0; peer < i; peer++) {
            json_object_set(add(&maker, "pair.bandwidth", 2 * i, "B/s", 12e9), "peer_host",
                            name_of(&maker, peer));
            json_object_set(add(&maker, "pair.latency", 2 * i, "s", 1.5e-6), "peer_host",
                            name_of(&maker, peer));
        }
    }
    add(&maker, "mpi.latency.within_node", 0, "s", 4e-7);
    if (cluster.hosts > 1)
        add(&maker, "mpi.latency.between_nodes", 0, "s", 1.5e-6);
    return json_pack("{s:i, s:s, s:s, s:f, s:i, s:{s:s, s:s}, s:o, s:o, s:[], s:[], s:[]}",
                     "sluice_profile", 1, "version", "0.1.0", "created", "2026-01-01T00:00:00Z",
                     "seconds", 120.0, "ranks", 2 * cluster.hosts, "mpi", "library", "Some MPI",
                     "transport", "unknown", "hosts", maker.hosts, "figures", maker.figures,
                     "skipped", "faults", "findings");
}

static bool holds(const json_t *figure, const char *key, const char *wanted)
{
    const char *text = json_string_value(json_object_get(figure, key));
    return !wanted || (text && strcmp(text, wanted) == 0);
}

void cluster_slow_down(json_t *profile, const char *test, const char *host, const char *peer,
                       int gpu, double times)
{
    const json_t *figures = json_object_get(profile, "figures");
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        const bool is_involved =
            (holds(figure, "host", host) && holds(figure, "peer_host", peer)) ||
            (holds(figure, "host", peer) && holds(figure, "peer_host", host));
        if (!is_involved || !holds(figure, "test", test) ||
            (gpu >= 0 && json_integer_value(json_object_get(figure, "gpu")) != gpu))
            continue;
        static const char *const keys[] = {"best", "median", "worst"};
        for (int k = 0; k < 3; k++) {
            json_t *value = json_object_get(figure, keys[k]);
            json_real_set(value, json_real_value(value) *
                                     (holds(figure, "unit", "s") ? times : 1 / times));
        }
    }
}

json_t *at_path(const json_t *value, const char *path)
{
    const size_t length = strcspn(path, "/");
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)length, path);
    json_t *next = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                        : json_object_get(value, key);
    return path[length] ? at_path(next, path + length + 1) : next;
}

void set_path(json_t *value, const char *path, const char *json)
{
    const char *slash = strrchr(path, '/');
    char *parent = slash ? strndup(path, (size_t)(slash - path)) : NULL;
    if (json_object_set_new(parent ? at_path(value, parent) : value, slash ? slash + 1 : path,
                            json_loads(json, JSON_DECODE_ANY, NULL)))
        abort();
    free(parent);
}
