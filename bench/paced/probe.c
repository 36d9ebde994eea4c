/* Whether the probe finds the figures that the modelled GPU was given. */
#include "gpu/probing.h"
#include "paced/model.h"
#include "support/ours.h"

#include <stdio.h>

enum { KERNEL_GBS = 3000, START_UP_MICROSECONDS = 5 };

int main(int argc, char **argv)
{
    static const double settings[PROBED] = {[UPLOAD] = MODEL_LINK_GBS,
                                            [DOWNLOAD] = MODEL_LINK_GBS,
                                            [BOTH_WAYS] = 2 * MODEL_LINK_GBS,
                                            [WITHIN] = KERNEL_GBS / 2.0,
                                            [COPY_LATENCY] = START_UP_MICROSECONDS,
                                            [LAUNCH_LATENCY] = START_UP_MICROSECONDS,
                                            [PRODUCT] = MODEL_GFLOPS};
    static struct probing probing;
    const struct options options = probing_options(argc, argv);
    model_open(KERNEL_GBS);
    sluice_flow *flow = gpu_flow_create(0);
    for (int run = 0; run < options.pairs; run++) {
        probing_run(&probing, flow, &options);
        for (int row = 0; row < PROBED; row++) {
            struct side *peer = &probing.peers[row];
            snprintf(peer->name, sizeof peer->name, "the model's setting");
            peer->figures[peer->count++] = settings[row];
        }
    }
    check(sluice_flow_destroy(flow));
    if (!probing.faults)
        die("the probe did not notice that the modelled GPU moves no data");
    probing_print(&probing, "modelled probe", 0.05, options.judged);
    return 0;
}
