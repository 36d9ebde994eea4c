/* The "machine" of a profile: one typical node, from the medians of the figures. */
#include "base/number.h"
#include "base/status.h"
#include "machine/cpu_mask.h"
#include "machine/profile_json.h"
#include "probe/workbench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct digest {
    json_t *tests;  /* the figures of each, since a large cluster has a million */
    double *values; /* room for one from each figure */
    bool lacks_memory;
};

static double number_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static void sort_by_test(struct digest *digest, const json_t *figures)
{
    for (size_t i = 0; i < json_array_size(figures); i++) {
        json_t *figure = json_array_get(figures, i);
        const char *test = json_string_value(json_object_get(figure, "test"));
        if (!json_object_get(digest->tests, test))
            json_object_set_new(digest->tests, test, json_array());
        digest->lacks_memory |=
            json_array_append(json_object_get(digest->tests, test), figure) != 0;
    }
}

/* The median of all ranks' or GPUs' medians. 0 if there are none. A negative size means any. */
static double typical(const struct digest *digest, const char *test, double size)
{
    const json_t *figures = json_object_get(digest->tests, test);
    int count = 0;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        if (size < 0 || number_in(figure, "size") == size)
            digest->values[count++] = number_in(figure, "median");
    }
    return count ? spread_of_times(digest->values, count).median : 0;
}

/* The largest that the test has below `limit`, or 0. */
static double size_below(const struct digest *digest, const char *test, double limit)
{
    const json_t *figures = json_object_get(digest->tests, test);
    double largest = 0;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        if (number_in(figure, "size") < limit)
            largest = fmax(largest, number_in(figure, "size"));
    }
    return largest;
}

/* Models add the latency to each operation, so it leaves the rate. It is never most of the time. */
static double without_latency(double rate, double amount, double latency)
{
    const double seconds = amount / rate;
    return amount / fmax(seconds - latency, seconds / 2);
}

static double bandwidth(const struct digest *digest, const char *test, double latency)
{
    const double size = size_below(digest, test, INFINITY);
    return size > 0 ? without_latency(typical(digest, test, size), size, latency) : 0;
}

static void set(struct digest *digest, json_t *object, const char *key, json_t *value)
{
    digest->lacks_memory |= json_object_set_new(object, key, value) != 0;
}

static void set_if_known(struct digest *digest, json_t *object, const char *key, double value)
{
    if (value > 0)
        set(digest, object, key, json_real(value));
}

struct processor {
    const char *name;
    double launch;   /* the seconds of it in each timing */
    double crowding; /* threads for each core */
};

static void add_curves(struct digest *digest, json_t *object, struct processor processor)
{
    for (int kernel = 0; kernel <= TIMED_KERNELS; kernel++) {
        const bool is_single = kernel == TIMED_KERNELS;
        const char *key = is_single ? "gemm_single" : timed_kernel_keys[kernel];
        char test[32];
        snprintf(test, sizeof test, "tile.%s.%s", processor.name, key);
        json_t *curve = json_array();
        for (int64_t order = INT32_MAX;
             (order = (int64_t)size_below(digest, test, (double)order));) {
            const double flops = timed_flops(is_single ? TIMED_GEMM : kernel, order);
            const double rate = processor.crowding * typical(digest, test, (double)order);
            json_t *point = json_pack("[I, f]", (json_int_t)order,
                                      without_latency(rate, flops, processor.launch));
            digest->lacks_memory |= json_array_insert_new(curve, 0, point) != 0;
        }
        if (json_array_size(curve))
            set(digest, object, key, curve);
        else
            json_decref(curve);
    }
}

/* Of all the host's cores together, each within its own NUMA node. */
static double local_copy_rate(const struct digest *digest, const json_t *host)
{
    const json_t *figures = json_object_get(digest->tests, "memory.copy");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const json_t *figure = json_array_get(figures, i);
        if (json_equal(json_object_get(figure, "host"), json_object_get(host, "name")) &&
            number_in(figure, "numa") == number_in(figure, "peer_numa"))
            sum += number_in(figure, "median");
    }
    return sum;
}

/* Those that the host's ranks were given, and their threads. */
static int count_cores(const json_t *host, double *threads)
{
    const json_t *ranks = json_object_get(host, "ranks");
    struct cpu_mask seen = {0};
    int count = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *cores = json_object_get(json_array_get(ranks, i), "cores");
        *threads += number_in(json_array_get(ranks, i), "threads");
        for (size_t k = 0; k < json_array_size(cores); k++) {
            const int core = (int)(json_integer_value(json_array_get(cores, k)) % MAX_CPUS);
            count += !cpu_mask_has(&seen, core);
            cpu_mask_add(&seen, core);
        }
    }
    return count ? count : 1;
}

static void add_cores(struct digest *digest, json_t *machine, const json_t *host)
{
    double threads = 0;
    const int count = count_cores(host, &threads);
    json_t *cores =
        json_pack("{s:i, s:O}", "count", count, "bytes", json_object_get(host, "free_bytes"));
    set_if_known(digest, cores, "bandwidth",
                 2 * local_copy_rate(digest, host) / fmin(threads, count));
    set_if_known(digest, cores, "task_seconds", typical(digest, "tile.core.empty", -1));
    add_curves(digest, cores, (struct processor){"core", 0, fmax(threads / count, 1)});
    set(digest, machine, "cores", cores);
    if (count < number_in(host, "cores"))
        set(digest, machine, "notes",
            json_sprintf("Measured on %d of the node's %.0f cores.", count,
                         number_in(host, "cores")));
}

static void add_gpus(struct digest *digest, json_t *machine, const json_t *host)
{
    const json_t *list = json_object_get(host, "gpus");
    if (!json_array_size(list) || typical(digest, "tile.gpu.gemm", -1) == 0)
        return;
    const double launch = typical(digest, "launch.latency", -1);
    json_t *gpus = json_pack("{s:i, s:O}", "count", (int)json_array_size(list), "bytes",
                             json_object_get(json_array_get(list, 0), "bytes"));
    set_if_known(digest, gpus, "bandwidth", 2 * bandwidth(digest, "copy.within_gpu", launch));
    set_if_known(digest, gpus, "task_seconds", launch);
    add_curves(digest, gpus, (struct processor){"gpu", launch, 1});
    set(digest, machine, "gpus", gpus);
}

static void add_links(struct digest *digest, json_t *machine)
{
    static const struct {
        const char *key, *latency, *bandwidth;
        bool overlaps; /* several transfers run at once, which hides their latency */
    } sources[] = {
        {"to_gpu", "copy.latency.to_gpu", "copy.to_gpu.pinned", false},
        {"from_gpu", "copy.latency.from_gpu", "copy.from_gpu.pinned", false},
        {"between_gpus", "copy.latency.between_gpus", "copy.between_gpus", false},
        {"within_node", "mpi.latency.within_node", "mpi.pingpong.within_node", false},
        {"between_nodes", "mpi.latency.between_nodes", "mpi.pingpong.between_nodes", false},
        {"from_file", "disk.latency", "disk.read", true},
        {"to_file", "disk.latency", "disk.write", true},
    };
    json_t *links = json_object();
    for (int i = 0; i < COUNT_OF(sources); i++) {
        const double latency = typical(digest, sources[i].latency, -1);
        const double rate =
            bandwidth(digest, sources[i].bandwidth, sources[i].overlaps ? 0 : latency);
        if (rate > 0)
            set(digest, links, sources[i].key,
                json_pack("{s:f, s:f}", "latency", latency, "bandwidth", rate));
    }
    set(digest, machine, "links", links);
}

sluice_status probe_digest(json_t *profile)
{
    const json_t *figures = json_object_get(profile, "figures");
    const json_t *host = json_array_get(json_object_get(profile, "hosts"), 0);
    struct digest digest = {.values = calloc(json_array_size(figures) + 1, sizeof(double))};
    if (!digest.values)
        return fail_memory("the profile's machine");
    digest.tests = json_object();
    sort_by_test(&digest, figures);
    if (typical(&digest, "tile.core.gemm", -1) > 0) {
        json_t *machine = json_pack("{s:O, s:O}", "name", json_object_get(host, "name"),
                                    "fingerprint", json_object_get(host, "fingerprint"));
        add_cores(&digest, machine, host);
        add_gpus(&digest, machine, host);
        add_links(&digest, machine);
        set(&digest, profile, "machine", machine);
    }
    json_decref(digest.tests);
    free(digest.values);
    return digest.lacks_memory ? fail_memory("the profile's machine") : SLUICE_OK;
}
