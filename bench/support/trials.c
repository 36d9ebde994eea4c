#include "support/trials.h"

#include "support/ours.h"
#include "workloads/catalogue.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_SIDES = 4, QUICK_ARRAY_BYTES = 1 << 20 };

const char *const direction_names[DIRECTIONS] = {"pack", "unpack"};

struct options trials_options(int argc, char **argv)
{
    static const struct defaults defaults = {"the microseconds of a run", 3000, 100, 15};
    return options_parse(argc, argv, &defaults);
}

static double run_trial(const void *trial)
{
    double seconds = 0;
    check(trial_run(trial, &seconds));
    return trial_rate(trial, seconds);
}

void measure_trials(struct trial trials[], struct side sides[], int count, int64_t microseconds,
                    int pairs)
{
    struct side *all[MOST_SIDES] = {NULL};
    for (int i = 0; i < count; i++) {
        check(trial_calibrate(&trials[i], 1e-6 * (double)microseconds));
        sides[i] = (struct side){.run = run_trial, .context = &trials[i], .has_no_threads = true};
        snprintf(sides[i].name, sizeof sides[i].name, "%s", trials[i].name);
        all[i] = &sides[i];
    }
    measure(all, count, pairs);
}

void for_each_layout(const struct options *options,
                     void (*visit)(const struct workload *, const struct options *))
{
    const char *text = options->only;
    if (catalogue_find(text, 0) < 0)
        die("no layout has '%s' in its name", text);
    for (int i = catalogue_find(text, 0); i >= 0; i = catalogue_find(text, i + 1)) {
        struct workload workload;
        check(catalogue_create(i, &workload));
        if (!options->is_quick || *text || workload.array_bytes <= QUICK_ARRAY_BYTES)
            visit(&workload, options);
        workload_destroy(&workload);
    }
}

void trials_row(const char *work, double target, bool judged, const struct side *ours,
                const struct side *peer)
{
    const struct trial *trial = ours->context;
    const struct workload *workload = trial->from->workload;
    if (!trial->team || trial->team->rank == 0)
        table_row((struct goal){"GB/s", HIGHER, target, judged}, ours, peer, "%s %s, %" PRId64 " B",
                  work, workload->name, workload->packed_bytes / workload->blocks);
}
