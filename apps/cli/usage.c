#include "usage.h"

#include "print.h"
#include "verdict.h"

#include <inttypes.h>
#include <math.h>

static const char *const link_keys[LINK_COUNT] = {
    [LINK_TO_GPU] = "to_gpu",
    [LINK_FROM_GPU] = "from_gpu",
    [LINK_BETWEEN_GPUS] = "between_gpus",
    [LINK_NETWORK] = "network",
    [LINK_FROM_FILE] = "from_file",
    [LINK_TO_FILE] = "to_file",
};

static const char *const tier_keys[TIER_COUNT] = {
    [TIER_HOST] = "host", [TIER_GPU] = "gpu", [TIER_FILE] = "file"};

static const struct {
    const char *key, *name;
} workers[WORKER_COUNT] = {
    [WORKER_CORES] = {"cores", "cores"},       [WORKER_GPUS] = {"gpus", "GPUs"},
    [WORKER_TO_GPU] = {"to_gpu", "uploads"},   [WORKER_FROM_GPU] = {"from_gpu", "downloads"},
    [WORKER_NETWORK] = {"network", "network"}, [WORKER_FILE] = {"file", "scratch file"},
};

static double gflops(const struct usage *usage)
{
    if (usage_is_partial(usage))
        return NAN;
    return usage->flops > 0 ? 1e-9 * usage->flops / usage->measurement.seconds : 0;
}

static double flops_a_byte(double flops, int64_t bytes)
{
    return bytes ? flops / (double)bytes : NAN;
}

static double offload_intensity(const struct usage *usage)
{
    const int64_t *moved = usage->measurement.bytes;
    return flops_a_byte(1e6 * (double)usage->measurement.gpu_megaflops,
                        moved[LINK_TO_GPU] + moved[LINK_FROM_GPU]);
}

static double file_intensity(const struct usage *usage)
{
    const int64_t *moved = usage->measurement.bytes;
    return flops_a_byte(usage_is_partial(usage) ? NAN : usage->flops,
                        moved[LINK_FROM_FILE] + moved[LINK_TO_FILE]);
}

static struct verdict verdict_on(const struct usage *usage)
{
    double busy[WORKER_COUNT];
    for (enum worker worker = 0; worker < WORKER_COUNT; worker++)
        busy[worker] = measurement_busy(&usage->measurement, worker);
    return verdict_for(busy, usage->ranks);
}

static json_t *counts_as_json(const char *const keys[], const int64_t counts[], int count)
{
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, keys[i], json_integer(counts[i]));
    return object;
}

static json_t *bytes_as_json(const struct usage *usage)
{
    json_t *object = counts_as_json(link_keys, usage->measurement.bytes, LINK_COUNT);
    if (usage->network_bound)
        json_object_set_new(object, "network_bound", json_integer(usage->network_bound));
    return object;
}

static json_t *busy_as_json(const struct measurement *measurement)
{
    json_t *object = json_object();
    for (enum worker worker = 0; worker < WORKER_COUNT; worker++)
        json_object_set_new(object, workers[worker].key,
                            json_real(measurement_busy(measurement, worker)));
    return object;
}

static json_t *add_checkpoint(json_t *object, const sluice_checkpoint *checkpoint)
{
    if (!checkpoint)
        return object;
    const sluice_checkpoint_info *info = sluice_checkpoint_describe(checkpoint);
    const struct json_entry entry = {
        "checkpoint", json_pack("{s:b, s:I, s:f}", "resumed", info->has_resumed, "saves",
                                (json_int_t)info->saves, "seconds", info->seconds)};
    return add_entries(object, &entry, 1);
}

json_t *usage_add_to(json_t *object, const struct usage *usage)
{
    const struct measurement *measurement = &usage->measurement;
    const struct json_entry entries[] = {
        {"seconds", number_or_null(measurement->seconds)},
        {"gflops", number_or_null(gflops(usage))},
        {"bytes", bytes_as_json(usage)},
        {"peak_bytes", counts_as_json(tier_keys, usage->peaks, TIER_COUNT)},
        {"offload_intensity", number_or_null(offload_intensity(usage))},
        {"file_intensity", number_or_null(file_intensity(usage))},
        {"busy", busy_as_json(measurement)},
        {"limited_by", json_string(verdict_on(usage).word)},
    };
    return add_checkpoint(add_entries(object, entries, sizeof entries / sizeof *entries),
                          usage->checkpoint);
}

struct size_text {
    char text[32];
};

/* Such as "1.5 GiB". */
static struct size_text size_text(int64_t bytes)
{
    static const char prefixes[] = "KMGTP";
    const char *prefix = prefixes;
    double value = (double)bytes / 1024;
    for (; value >= 1024 && prefix[1]; prefix++)
        value /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.1f %ciB", value, *prefix);
    return size;
}

static void print_peaks(const struct usage *usage, FILE *stream)
{
    const int64_t *peaks = usage->peaks;
    fprintf(stream, "%-16s%s of host memory", usage->ranks > 1 ? "peak of a rank" : "peak",
            size_text(peaks[TIER_HOST]).text);
    if (peaks[TIER_GPU])
        fprintf(stream, ", %s on a GPU", size_text(peaks[TIER_GPU]).text);
    if (peaks[TIER_FILE])
        fprintf(stream, ", %s of scratch space", size_text(peaks[TIER_FILE]).text);
    fputc('\n', stream);
}

static void print_traffic(const struct usage *usage, FILE *stream)
{
    const int64_t *moved = usage->measurement.bytes;
    if (moved[LINK_TO_GPU] || moved[LINK_FROM_GPU])
        fprintf(stream, "%-16s%s uploaded, %s downloaded, %.1f flops a byte\n", "GPU link",
                size_text(moved[LINK_TO_GPU]).text, size_text(moved[LINK_FROM_GPU]).text,
                offload_intensity(usage));
    if (moved[LINK_BETWEEN_GPUS])
        fprintf(stream, "%-16s%s\n", "between GPUs", size_text(moved[LINK_BETWEEN_GPUS]).text);
    if (usage->network_bound)
        fprintf(stream, "%-16s%s; the bound for the factorization on a 2D grid is %s\n", "network",
                size_text(moved[LINK_NETWORK]).text, size_text(usage->network_bound).text);
    else if (moved[LINK_NETWORK])
        fprintf(stream, "%-16s%s\n", "network", size_text(moved[LINK_NETWORK]).text);
    if (!moved[LINK_FROM_FILE] && !moved[LINK_TO_FILE])
        return;
    fprintf(stream, "%-16s%s read, %s written", "scratch file",
            size_text(moved[LINK_FROM_FILE]).text, size_text(moved[LINK_TO_FILE]).text);
    if (!usage_is_partial(usage))
        fprintf(stream, ", %.1f flops a byte", file_intensity(usage));
    fputc('\n', stream);
}

static void print_busy(const struct measurement *measurement, FILE *stream)
{
    fprintf(stream, "%-16s", "busy");
    for (enum worker worker = 0; worker < WORKER_COUNT; worker++)
        if (worker == WORKER_CORES || measurement->busy_nanoseconds[worker] > 0)
            fprintf(stream, "%s%s %.0f%%", worker == WORKER_CORES ? "" : ", ", workers[worker].name,
                    100 * measurement_busy(measurement, worker));
    fputc('\n', stream);
}

void usage_print(const struct usage *usage, FILE *stream)
{
    const sluice_checkpoint_info *saved = sluice_checkpoint_describe(usage->checkpoint);
    if (usage_is_partial(usage))
        fprintf(stream, "%-16s%.4f s since resuming\n", "time", usage->measurement.seconds);
    else
        fprintf(stream, "%-16s%.4f s, %.1f GFlop/s\n", "time", usage->measurement.seconds,
                gflops(usage));
    if (saved->saves)
        fprintf(stream, "%-16s%" PRId64 ", in %.4f s of that\n", "checkpoints", saved->saves,
                saved->seconds);
    print_peaks(usage, stream);
    print_traffic(usage, stream);
    print_busy(&usage->measurement, stream);
    fprintf(stream, "%-16s%s\n", "limited by", verdict_on(usage).line);
}
