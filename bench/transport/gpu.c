/* Time steps with an angular flux far beyond a GPU's budget, against what its link allows. */
#include "gpu/nvidia.h"
#include "support/ours.h"
#include "transport/link.h"
#include "transport/sweeper.h"

enum { SWEEPS = 3, MULTIPLE = 16 };
enum limit { RESIDENT, LINK, LIMITS };

struct allowance {
    struct link_run link;
    const struct sweeper *sweeper;
};

static double run_link(const void *context)
{
    const struct allowance *allowance = context;
    return sweeper_rate_of(allowance->sweeper, link_time(&allowance->link));
}

/* The same problem, or the largest of its halves that the GPU can still hold. */
static struct sweeper *start_resident(int64_t side, int *multiple)
{
    size_t unused = 0, total = 0;
    NVIDIA(cuMemGetInfo, &unused, &total);
    for (*multiple = MULTIPLE; *multiple > 0; *multiple /= 2) {
        const int64_t budget = shield_budget(side) * (*multiple + *multiple / 4 + 1);
        if ((double)budget <= 0.9 * (double)unused)
            return sweeper_create(gpu_flow_create(budget), shield_streamed(side, *multiple),
                                  SWEEPS);
    }
    die("the GPU has no room for a resident flux; try a smaller --size");
}

static void compare(const struct options *options, bool is_real)
{
    const struct shield shield = shield_streamed(options->size, MULTIPLE);
    const int64_t flux = shield_angular_bytes(&shield), budget = shield_budget(options->size);
    int resident_multiple = 0;
    struct link *link = link_create(SWEEPS * (flux - budget));
    struct sweeper *streamed = sweeper_create(gpu_flow_create(budget), shield, SWEEPS);
    trace_no_later_flow();
    struct sweeper *resident = start_resident(options->size, &resident_multiple);
    struct sweeper *on_cores = sweeper_create(cpu_flow_create(), shield, SWEEPS);

    struct side ours = {.name = "Sluice, streaming", sweeper_rate, streamed};
    struct side cores = {.name = "Sluice on all cores", sweeper_rate, on_cores};
    struct side limits[LIMITS] = {{.name = "Sluice, resident", sweeper_rate, resident},
                                  {.name = "what the link allows, both ways at once",
                                   run_link,
                                   &(struct allowance){{link, true, true}, streamed}}};
    measure((struct side *[]){&limits[LINK], &ours, &limits[RESIDENT], &cores}, LIMITS + 2,
            options->pairs);
    const double up = sweeper_traffic(streamed, TO_GPU);
    const double down = sweeper_traffic(streamed, FROM_GPU);
    const double resident_down = sweeper_traffic(resident, FROM_GPU);
    sweepers_must_agree(streamed, on_cores, ours.name);
    if (resident_multiple == MULTIPLE)
        sweepers_must_agree(resident, on_cores, limits[RESIDENT].name);

    const enum limit lesser =
        median_of(&limits[LINK]) < median_of(&limits[RESIDENT]) ? LINK : RESIDENT;
    table_row((struct goal){RATE_UNIT, HIGHER, 0.9, options->judged && is_real}, &ours,
              &limits[lesser], "gpu sweep of %.5g MiB in %.4g MiB", (double)flux / (1 << 20),
              (double)budget / (1 << 20));
    table_row((struct goal){.unit = RATE_UNIT, HIGHER}, &ours, &cores, "gpu sweep, over %d cores",
              sluice_flow_threads(on_cores->flow));
    sweeper_note(streamed, "gpu sweep");
    table_note("gpu sweep: a sweep uploads %.3f of the flux and downloads %.3f, and the least is "
               "%.3f; the link allows %.3f " RATE_UNIT,
               up, down, 1 - 1.0 / MULTIPLE, median_of(&limits[LINK]));
    table_note("gpu sweep: a resident flux of %d times the budget runs at %.3f " RATE_UNIT
               ", and a sweep downloads %.3f of it",
               resident_multiple, median_of(&limits[RESIDENT]), resident_down);
    sweeper_destroy(on_cores);
    sweeper_destroy(resident);
    sweeper_destroy(streamed);
    link_destroy(link);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the cells along a short side, a multiple of 4", 64, 8,
                                             5};
    const struct options options = options_parse(argc, argv, &defaults);
    const char *missing = nvidia_open();
    if (missing) {
        table_note("gpu sweep: unmeasured: %s", missing);
        return EXIT_UNMEASURED;
    }
    const bool is_real = note_gpu("gpu sweep");

    /* Each of the three flows has a place on the host for its flux. */
    if (!host_can_hold("gpu sweep", 3.0 * (MULTIPLE + 1) * (double)shield_budget(options.size)))
        return EXIT_UNMEASURED;
    compare(&options, is_real);
    return 0;
}
