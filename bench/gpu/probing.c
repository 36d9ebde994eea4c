#include "gpu/probing.h"

#include "support/ours.h"
#include "support/table.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *test, *label, *unit;
    double scale;
} rows[PROBED] = {
    [UPLOAD] = {"copy.to_gpu.pinned", "upload", "GB/s", 1e-9},
    [DOWNLOAD] = {"copy.from_gpu.pinned", "download", "GB/s", 1e-9},
    [BOTH_WAYS] = {"copy.both_ways", "both ways", "GB/s", 1e-9},
    [WITHIN] = {"copy.within_gpu", "copy within", "GB/s", 1e-9},
    [COPY_LATENCY] = {"copy.latency.to_gpu", "copy latency", "us", 1e6},
    [LAUNCH_LATENCY] = {"launch.latency", "launch latency", "us", 1e6},
    [PRODUCT] = {"gemm.gpu.d", "gemm", "GFlop/s", 1e-9},
};

struct options probing_options(int argc, char **argv)
{
    static const struct defaults defaults = {"the seconds of a probe", 12, 1, 5};
    return options_parse(argc, argv, &defaults);
}

void probing_run(struct probing *probing, sluice_flow *flow, const struct options *options)
{
    char *text = NULL;
    check(sluice_probe(
        flow, &(sluice_probe_spec){.seconds = (double)options->size, .only = "copy,gemm"}, &text));
    json_t *profile = json_loads(text, 0, NULL);
    const json_t *figures = json_object_get(profile, "figures");
    probing->faults += (int)json_array_size(json_object_get(profile, "faults"));
    for (int row = 0; row < PROBED; row++) {
        const json_t *last = NULL;
        for (size_t i = 0; i < json_array_size(figures); i++) {
            const json_t *figure = json_array_get(figures, i);
            if (strcmp(json_string_value(json_object_get(figure, "test")), rows[row].test) == 0)
                last = figure;
        }
        if (!last)
            die("the probe has no figure %s", rows[row].test);
        struct side *ours = &probing->ours[row];
        ours->figures[ours->count++] =
            rows[row].scale * json_number_value(json_object_get(last, "median"));
        probing->sizes[row] = json_integer_value(json_object_get(last, "size"));
    }
    json_decref(profile);
    free(text);
}

void probing_print(const struct probing *probing, const char *title, double tolerance, bool judged)
{
    for (int row = 0; row < PROBED; row++) {
        const struct side *ours = &probing->ours[row];
        const struct side *peer = &probing->peers[row];
        if (!peer->count)
            continue;
        const bool is_low = summarize(ours->figures, ours->count).median <
                            summarize(peer->figures, peer->count).median;
        const double bound = is_low ? 1 - tolerance : 1 + tolerance;
        const struct goal goal = {rows[row].unit, is_low ? HIGHER : LOWER,
                                  tolerance > 0 ? bound : 0, judged};
        table_row(goal, ours, peer, "%s: %s", title, rows[row].label);
    }
}
