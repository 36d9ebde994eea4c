/* LU or QR on one GPU, from pinned host memory and back, against cuSOLVER. */
#include "gpu/resident.h"
#include "support/our_job.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", 30000, 600, 3};
    struct options options = options_parse(argc, argv, &defaults);
    const char *name = routines[BENCH_ROUTINE].name;
    struct resident peer;
    resident_open(BENCH_ROUTINE, &options, &peer);

    const struct our_job job = {.flow = gpu_flow_create(0), .job = &peer.job};
    struct side ours = {.name = "Sluice", .run = run_in_place, .context = &job};
    measure((struct side *[]){&peer.with_copies, &ours}, 2, options.pairs);
    table_row((struct goal){"GFlop/s", HIGHER, 1, options.judged}, &ours, &peer.with_copies,
              "gpu %s n=%" PRId64 ", pinned", name, options.size);
    table_row((struct goal){.unit = "GFlop/s"}, &ours, &peer.alone, "gpu %s n=%" PRId64 ", pinned",
              name, options.size);
    table_note("gpu %s: Sluice has tile %" PRId64, name, our_job_tile(&job, true));

    check(sluice_flow_destroy(job.flow));
    resident_close(&peer);
    return 0;
}
