/* Turns a profile into a simulated cluster, and runs a program on it. */
#include "base/number.h"
#include "base/status.h"
#include "flow/services.h"
#include "machine/limits.h"
#include "machine/profile_json.h"
#include "plan/cost.h"
#include "plan/source.h"

#include <sluice/plan.h>
#include <stdlib.h>

/* Open MPI over UCX allows the fewest tags of the usual ones. */
enum { MOST_RANKS = 1 << 16, TAG_LIMIT = 1 << 23, TASKS_BETWEEN_LOOKS = 1024 };
static const double WATCH_INTERVAL = 0.1;

struct plan {
    const sluice_plan_spec *spec;
    sluice_plan_program *program;
    void *context;
    struct settings settings;
    struct profile profile;
    int ranks, node_ranks;
    int64_t tasks;
    double flops, next_watch;
};

static void count_task(void *context, double flops)
{
    struct plan *plan = context;
    plan->flops += flops;
    if (++plan->tasks % TASKS_BETWEEN_LOOKS || !plan->spec->watcher)
        return;
    const double now = system_clock.now(&system_clock);
    if (now >= plan->next_watch) {
        plan->next_watch = now + WATCH_INTERVAL;
        plan->spec->watcher(plan->spec->watcher_context, plan->flops);
    }
}

/* As mpirun places them, on a machine that is not known to be more than one node. */
static int choose_node_ranks(const struct plan *plan)
{
    const struct profile *profile = &plan->profile;
    if (plan->spec->ranks_per_node)
        return (int)min64(plan->spec->ranks_per_node, plan->ranks);
    const bool is_lone = profile->fingerprint[0] && !profile->between_nodes.bytes_a_second;
    return is_lone && plan->ranks <= profile->core.count ? plan->ranks : 1;
}

static void assume_link(struct profile *profile, const char *key, struct link_profile *link,
                        struct link_profile typical)
{
    if (link->bytes_a_second > 0)
        return;
    *link = typical;
    profile_assume(profile, key);
}

/* What the run may use and the profile lacks: 100 Gb/s InfiniBand, a core's copies, a plain SSD. */
static void complete_profile(struct plan *plan)
{
    struct profile *profile = &plan->profile;
    if (plan->ranks > plan->node_ranks)
        assume_link(profile, "links.between_nodes", &profile->between_nodes,
                    (struct link_profile){2e-6, 12e9});
    if (plan->node_ranks > 1)
        assume_link(profile, "links.within_node", &profile->within_node,
                    (struct link_profile){0.5e-6, profile->core.bytes_a_second / 2});
    assume_link(profile, "links.from_file", &profile->from_file, (struct link_profile){1e-4, 1e9});
    assume_link(profile, "links.to_file", &profile->to_file, (struct link_profile){1e-4, 1e9});

    /* To ask for more GPUs than there are is to ask what they would bring. */
    if (profile->gpu.count && plan->settings.gpus > profile->gpu.count) {
        profile->gpu.count = (int)min64(plan->settings.gpus, MAX_GPUS) * plan->node_ranks;
        profile_assume(profile, "gpus.count");
    }
}

static struct sim_link link_of(struct link_profile link)
{
    return (struct sim_link){link.latency, link.bytes_a_second};
}

static sluice_status run_rank(sluice_flow *flow, void *context)
{
    const struct plan *plan = context;
    const struct profile *profile = &plan->profile;
    facts_add(flow_facts(flow), "machine", "%s", profile->name[0] ? profile->name : "unnamed");
    if (profile->assumed[0])
        facts_add(flow_facts(flow), "assumed", "%s", profile->assumed);
    return plan->program(flow, plan->context);
}

static sluice_status simulate(struct plan *plan)
{
    const struct profile *profile = &plan->profile;
    const struct sim_dry dry = {profile, cost_of, count_task, plan};
    const struct sim_machine machine = {.ranks = plan->ranks,
                                        .node_ranks = plan->node_ranks,
                                        .dry = &dry,
                                        .network = link_of(profile->between_nodes),
                                        .within_node = link_of(profile->within_node),
                                        .tag_limit = TAG_LIMIT,
                                        .any_thread = true,
                                        .least_free_bytes = min64(limits_memory() / 8, GIB),
                                        .disk_bytes = INT64_MAX,
                                        .from_disk = link_of(profile->from_file),
                                        .to_disk = link_of(profile->to_file)};
    return sim_run(&machine, plan->spec->settings, run_rank, plan, NULL);
}

static sluice_status check_spec(const sluice_plan_spec *spec, sluice_plan_program *program)
{
    if (!spec || !program)
        return sluice_fail(SLUICE_EINVAL, "sluice_plan: the spec or the program is NULL");
    if (spec->ranks < 0 || spec->ranks > MOST_RANKS || spec->ranks_per_node < 0)
        return sluice_fail(SLUICE_EINVAL, "sluice_plan: the numbers of ranks must be from 0 to %d",
                           MOST_RANKS);
    return check_reserved(spec->reserved, COUNT_OF(spec->reserved));
}

sluice_status sluice_plan(const sluice_plan_spec *spec, sluice_plan_program *program, void *context)
{
    sluice_status status = check_spec(spec, program);
    if (status)
        return status;
    struct plan *plan = malloc(sizeof *plan);
    if (!plan)
        return fail_memory("the plan");
    *plan = (struct plan){.spec = spec,
                          .program = program,
                          .context = context,
                          .ranks = spec->ranks ? spec->ranks : 1};

    status = settings_read(spec->settings, &plan->settings);
    if (!status)
        status = profile_to_plan_on(plan->settings.profile, &plan->profile);
    if (!status) {
        plan->node_ranks = choose_node_ranks(plan);
        complete_profile(plan);
        status = simulate(plan);
    }
    free(plan);
    return status;
}
