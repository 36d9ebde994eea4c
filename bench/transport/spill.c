/* Time steps with an angular flux beyond the host budget, against the three things they overlap. */
#include "support/ours.h"
#include "transport/disk.h"
#include "transport/sweeper.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SWEEPS = 3, MULTIPLE = 8 };
enum term { LOADING, ARITHMETIC, STORING, TERMS };

static sluice_flow *flow_within(int64_t budget)
{
    char setting[48];
    snprintf(setting, sizeof setting, "host-memory=%" PRId64, budget);
    sluice_flow *flow = NULL;
    check(sluice_flow_create((const char *const[]){"gpus=0", setting, NULL}, &flow));
    return flow;
}

/* The fact reads "direct I/O to a nameless file in FOLDER". */
static const char *scratch_folder(const sluice_flow *flow, bool *is_direct)
{
    static const char before_folder[] = " file in ";
    const char *topic = NULL, *text = NULL;
    for (int i = 0; (text = sluice_flow_fact(flow, i, &topic)); i++) {
        const char *folder = strstr(text, before_folder);
        if (strcmp(topic, "scratch") == 0 && folder) {
            *is_direct = strncmp(text, "direct", strlen("direct")) == 0;
            return folder + strlen(before_folder);
        }
    }
    die("the run with a budget did not spill");
}

/* Some disks are at their best with one request at a time, and some with several. */
static struct disk_run best_depth(const struct disk *disk, int loads, int stores)
{
    const struct disk_run runs[] = {{disk, 1, loads, stores},
                                    {disk, 1, MAX_DEPTH * loads, MAX_DEPTH * stores}};
    struct side sides[] = {{.name = "shallow I/O", disk_time, &runs[0]},
                           {.name = "deep I/O", disk_time, &runs[1]}};
    struct disk_run best = runs[best_side(sides, COUNT_OF(sides), LOWER, "") - sides];
    best.passes = SWEEPS;
    return best;
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the cells along a side, a multiple of 4", 40, 12, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    unsetenv("SLUICE_HOST_MEMORY");
    const struct shield shield = shield_streamed(options.size, MULTIPLE);
    const int64_t flux = shield_angular_bytes(&shield), budget = shield_budget(options.size);
    struct sweeper *spilled = sweeper_create(flow_within(budget), shield, SWEEPS);
    trace_no_later_flow();
    struct sweeper *resident = sweeper_create(cpu_flow_create(), shield, SWEEPS);

    bool is_direct = false;
    const char *folder = scratch_folder(spilled->flow, &is_direct);
    struct disk *disk = disk_create(folder, flux - budget, is_direct);
    const struct disk_run loading = best_depth(disk, 1, 0), storing = best_depth(disk, 0, 1),
                          loading_and_storing = best_depth(disk, 1, 1);
    struct side terms[TERMS] = {{.name = "loading alone", disk_time, &loading},
                                {.name = "arithmetic alone", sweeper_time, resident},
                                {.name = "storing alone", disk_time, &storing}};
    struct side both = {.name = "loading and storing", disk_time, &loading_and_storing};
    struct side ours = {.name = "Sluice, spilling", sweeper_time, spilled};
    measure((struct side *[]){&terms[LOADING], &terms[STORING], &ours, &both, &terms[ARITHMETIC]},
            TERMS + 2, options.pairs);
    const double loaded = sweeper_traffic(spilled, FROM_FILE);
    const double stored = sweeper_traffic(spilled, TO_FILE);
    if (sweeper_traffic(resident, TO_FILE) > 0)
        die("the run without a budget spilled");
    sweepers_must_agree(spilled, resident, ours.name);

    table_row((struct goal){"ms", LOWER, 1.15, options.judged && is_direct}, &ours,
              longest_of(terms, TERMS), "sweep of %.4g MiB in %.4g MiB", (double)flux / (1 << 20),
              (double)budget / (1 << 20));
    sweeper_note(spilled, "sweep_spill");
    table_note("sweep_spill: alone, loading %.1f ms, arithmetic %.1f ms, storing %.1f ms; a sweep "
               "loads %.3f of the flux and stores %.3f, and the least is %.3f",
               median_of(&terms[LOADING]), median_of(&terms[ARITHMETIC]),
               median_of(&terms[STORING]), loaded, stored, 1 - 1.0 / MULTIPLE);
    table_note("sweep_spill: loading and storing at once, raw, take %.1f ms, and Sluice %.3f times "
               "that; %s I/O in %s",
               median_of(&both), median_of(&ours) / median_of(&both),
               is_direct ? "direct" : "buffered", folder);
    if (!is_direct)
        table_note("sweep_spill: the scratch folder gives NO DIRECT I/O, so the times may be those "
                   "of the page cache, and not of a disk; set SLUICE_SCRATCH to another folder");
    disk_destroy(disk);
    sweeper_destroy(resident);
    sweeper_destroy(spilled);
    return 0;
}
