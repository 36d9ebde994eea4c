#include "settings.h"

#include "machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * A flow maps its whole budget for life, and most of the addresses that `ulimit -v` allows are to
 * stay the program's. OpenBLAS tries for ever if a thread gets none for its buffer.
 */
static int64_t budget_of_addresses(int cores)
{
    enum { BYTES_A_THREAD = 256 << 20, SHARE = 8 };
    const char *asked = getenv("SLUICE_THREADS");
    const int threads = asked ? (int)strtol(asked, NULL, 10) : 0;
    return (machine_address_space_left() -
            (int64_t)BYTES_A_THREAD * (threads > 0 ? threads : cores)) /
           SHARE;
}

bool settings_choose(bool shares_node, bool forgoes_gpus, struct settings *out)
{
    enum { LEAST_BUDGET = 16 << 20 };
    int count = 0;
    bool is_cut = false;
    const int cores = machine_cores(&is_cut);
    const int64_t memory = machine_free_memory() / 10 * 9;
    const int64_t addresses = budget_of_addresses(cores);
    snprintf(out->threads, sizeof out->threads, "threads=%d", cores);
    snprintf(out->host_memory, sizeof out->host_memory, "host-memory=%" PRId64,
             addresses < memory ? addresses : memory);
    if (shares_node && is_cut && !machine_has_setting("SLUICE_THREADS"))
        out->list[count++] = out->threads;
    if ((shares_node || addresses < memory) && !machine_has_setting("SLUICE_HOST_MEMORY"))
        out->list[count++] = out->host_memory;
    if (!machine_has_setting("SLUICE_GPU_RANKS"))
        out->list[count++] = "gpu-ranks=4";
    if (forgoes_gpus)
        out->list[count++] = "gpus=0";
    out->list[count] = NULL;
    return addresses >= LEAST_BUDGET;
}
