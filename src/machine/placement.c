/* Every rank of a node works out the same division of its cores, and takes its own part. */
#include "machine/placement.h"

#include "base/settings.h"
#include "base/status.h"
#include "machine/cpu_mask.h"
#include "machine/limits.h"
#include "machine/topology.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NOBODY = -1 };

struct share {
    int reach;   /* the cores in the rank's mask */
    int cores;   /* those of them that it was dealt */
    int threads; /* at least 1, even without a core */
};

struct division {
    const struct placement_request *request;
    struct topology topology;
    int ranks;
    bool *claims; /* by core and then by rank: the core is in the rank's mask */
    int *owners;  /* by core */
    struct share *shares;
    int claimed; /* the cores that are in any mask */
    int quota;   /* the threads that the container can keep busy */
};

static bool *claims_on(const struct division *division, int core)
{
    return division->claims + (size_t)core * (size_t)division->ranks;
}

static void stake_claims(struct division *division, int *claimants)
{
    for (int core = 0; core < division->topology.count; core++) {
        for (int rank = 0; rank < division->ranks; rank++) {
            const bool claims = cpu_masks_meet(&division->topology.cores[core].cpus,
                                               &division->request->masks[rank]);
            claims_on(division, core)[rank] = claims;
            claimants[core] += claims;
            division->shares[rank].reach += claims;
        }
        division->owners[core] = NOBODY;
        division->claimed += claimants[core] > 0;
    }
}

static void give_to_poorest(struct division *division, int core)
{
    struct share *shares = division->shares;
    int poorest = NOBODY;
    for (int rank = 0; rank < division->ranks; rank++) {
        if (!claims_on(division, core)[rank])
            continue;
        if (poorest == NOBODY || shares[rank].cores < shares[poorest].cores ||
            (shares[rank].cores == shares[poorest].cores &&
             shares[rank].reach < shares[poorest].reach))
            poorest = rank;
    }
    division->owners[core] = poorest;
    shares[poorest].cores++;
}

/* Dealing scatters a rank's cores. Trade cores with equal claims until each rank's are adjacent. */
static void gather_neighbours(struct division *division)
{
    int *owners = division->owners;
    const size_t row = (size_t)division->ranks * sizeof(bool);
    for (int a = 0; a < division->topology.count; a++) {
        for (int b = a + 1; b < division->topology.count; b++) {
            if (owners[a] > owners[b] &&
                memcmp(claims_on(division, a), claims_on(division, b), row) == 0) {
                const int owner = owners[a];
                owners[a] = owners[b];
                owners[b] = owner;
            }
        }
    }
}

/* The least contested cores go first, so that a wide mask does not take a narrow one's core. */
static sluice_status deal_cores(struct division *division)
{
    const size_t cores = (size_t)division->topology.count;
    int *claimants = calloc(cores + 1, sizeof *claimants);
    division->claims = calloc(cores + 1, (size_t)division->ranks * sizeof(bool));
    division->owners = calloc(cores + 1, sizeof *division->owners);
    division->shares = calloc((size_t)division->ranks, sizeof *division->shares);
    if (!claimants || !division->claims || !division->owners || !division->shares) {
        free(claimants);
        return fail_memory("dividing the cores");
    }
    stake_claims(division, claimants);
    for (int contest = 1; contest <= division->ranks; contest++)
        for (int core = 0; core < division->topology.count; core++)
            if (claimants[core] == contest)
                give_to_poorest(division, core);
    gather_neighbours(division);
    free(claimants);
    return SLUICE_OK;
}

/* The other ranks are taken to have the same setting. Returns the threads on the node. */
static int64_t count_threads(struct division *division)
{
    struct share *shares = division->shares;
    const int asked = division->request->threads;
    int64_t total = 0;
    for (int rank = 0; rank < division->ranks; rank++) {
        shares[rank].threads = asked == SETTING_AUTO ? (int)max64(shares[rank].cores, 1) : asked;
        total += shares[rank].threads;
    }
    for (; asked == SETTING_AUTO && total > max64(division->quota, division->ranks); total--) {
        int richest = 0;
        for (int rank = 1; rank < division->ranks; rank++)
            if (shares[rank].threads >= shares[richest].threads)
                richest = rank;
        shares[richest].threads--;
    }
    return total;
}

/* Threads beyond the rank's cores go round again. A rank that was dealt none uses its mask. */
static void take_cores(const struct division *division, struct placement *out)
{
    const int rank = division->request->node_rank;
    const struct share *share = &division->shares[rank];
    int taken = 0;
    for (int core = 0; core < division->topology.count && taken < out->count; core++) {
        if (share->cores ? division->owners[core] == rank : claims_on(division, core)[rank]) {
            out->cores[taken] = division->topology.cores[core];
            cpu_mask_restrict(&out->cores[taken++].cpus, &division->request->masks[rank]);
        }
    }
    for (int thread = taken; taken && thread < out->count; thread++)
        out->cores[thread] = out->cores[thread % taken];
}

static sluice_status place(struct division *division, struct placement *out)
{
    const int64_t threads = count_threads(division);
    out->crowded = threads > division->quota;
    for (int rank = 0; rank < division->ranks; rank++)
        out->crowded |= division->shares[rank].threads > division->shares[rank].cores;
    out->bind = !out->crowded && threads == division->claimed;

    out->count = (int)max64(division->shares[division->request->node_rank].threads, 1);
    out->cores = calloc((size_t)out->count, sizeof *out->cores);
    if (!out->cores)
        return fail_memory("the list of cores");
    take_cores(division, out);
    return SLUICE_OK;
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void describe(const struct division *division, const struct placement *placement,
                     struct facts *facts)
{
    const struct placement_request *request = division->request;
    const int reach = division->shares[request->node_rank].reach;
    const int usable = (int)min64(division->topology.allowed, division->quota);
    facts_add(facts, "cpu", "%d thread%s, %s; the affinity mask has %d of the node's %d core%s",
              placement->count, plural(placement->count),
              placement->bind      ? "one to a core"
              : placement->crowded ? "unbound and short of cores"
                                   : "unbound",
              reach, division->topology.count, plural(division->topology.count));
    if (division->ranks > 1)
        facts_add(facts, "cpu", "%d ranks share this node", division->ranks);
    if (division->quota < division->claimed)
        facts_add(facts, "cpu", "the container's CPU quota keeps %d core%s busy", division->quota,
                  plural(division->quota));

    if (request->unbind_advice && request->node_rank == 0 && request->threads != 1 && reach == 1 &&
        2 * division->claimed <= usable)
        facts_add(facts, FACT_WARNING,
                  "the launcher bound this rank to one core, which leaves %d of the node's %d "
                  "cores idle: %s",
                  usable - division->claimed, usable, request->unbind_advice);
}

sluice_status placement_plan_with_quota(const struct placement_request *request, double quota,
                                        struct facts *facts, struct placement *out)
{
    struct division division = {
        .request = request,
        .ranks = request->node_ranks,
        .quota = quota > 0 && quota < INT_MAX ? (int)ceil(quota) : INT_MAX,
    };
    struct cpu_mask all = {0};
    for (int rank = 0; rank < request->node_ranks; rank++)
        cpu_mask_unite(&all, &request->masks[rank]);

    *out = (struct placement){0};
    /* Ranks must list the cores alike, and the warning about a launcher counts the allowed ones. */
    const bool is_alone = request->node_ranks == 1 && !request->unbind_advice;
    sluice_status status =
        (is_alone ? topology_load_quickly : topology_load)(&all, &division.topology);
    if (!status)
        status = deal_cores(&division);
    if (!status)
        status = place(&division, out);
    if (!status)
        describe(&division, out, facts);

    free(division.claims);
    free(division.owners);
    free(division.shares);
    topology_free(&division.topology);
    return status;
}

sluice_status placement_plan(const struct placement_request *request, struct facts *facts,
                             struct placement *out)
{
    return placement_plan_with_quota(request, limits_cpu_quota(), facts, out);
}

void placement_free(struct placement *placement)
{
    free(placement->cores);
    *placement = (struct placement){0};
}
