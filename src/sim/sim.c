#include "sim/sim.h"

#include "base/number.h"
#include "base/status.h"
#include "flow/platform.h"
#include "sim/dry.h"
#include "sim/parts.h"

#include <stdio.h>
#include <stdlib.h>

enum { CORES_A_DOMAIN = 2 };

struct simulation {
    const struct sim_machine *machine;
    const char *const *settings;
    sim_program *program;
    void *context;
    struct virtual_time time;
    struct sim_network *network;
    struct rank *ranks;

    int failed_rank;
    sluice_status status;
    char message[MESSAGE_CAPACITY];
};

struct rank {
    struct simulation *simulation;
    int index;
    struct thread thread;
    sluice_flow *flow; /* while its program runs */
    struct dry_rank dry;
    double disk_busy_until; /* of its node, if it has the node's number */
};

struct sim_machine sim_machine_of(int ranks, uint64_t seed)
{
    return (struct sim_machine){.seed = seed,
                                .jitter = 300e-6,
                                .ranks = ranks,
                                .cores = 1,
                                .core_flops = 40e9,
                                .host_bytes = 64 * MIB,
                                .network = {2e-6, 10e9},
                                .tag_limit = 32767,
                                .gpu_bytes = MIB,
                                .bus = {5e-6, 25e9},
                                .pinnable_bytes = INT64_MAX,
                                .disk_bytes = GIB,
                                .from_disk = {100e-6, 1e9},
                                .to_disk = {100e-6, 1e9}};
}

static sluice_status discover(void *context, sluice_flow *flow, struct hardware *out)
{
    struct rank *rank = context;
    struct simulation *simulation = rank->simulation;
    const struct sim_machine *machine = simulation->machine;
    struct rank *node = &simulation->ranks[sim_node_of(machine, rank->index)];
    out->disk = sim_disk_open(machine, &simulation->time, rank->index, &node->disk_busy_until);
    if (!out->disk)
        return fail_memory("a simulated disk");
    if (machine->dry)
        return dry_rank_open(&rank->dry, machine, &simulation->time, flow, out);

    struct core *cores = calloc((size_t)machine->cores, sizeof *cores);
    if (!cores)
        return fail_memory("simulated cores");
    for (int i = 0; i < machine->cores; i++)
        cores[i].domain = i / CORES_A_DOMAIN;
    /* Crowded, since a thread that spins would stop virtual time. */
    out->placement = (struct placement){.count = machine->cores, .cores = cores, .crowded = true};
    out->memory = machine->host_bytes;
    out->profile = machine->profile;

    const int gpus = rank->index < machine->ranks_without_gpus ? 0 : machine->gpus;
    for (; out->gpu_count < gpus; out->gpu_count++) {
        out->devices[out->gpu_count] = sim_gpu_open(machine, &rank->simulation->time, rank->index);
        if (!out->devices[out->gpu_count])
            return fail_memory("a simulated GPU");
    }
    return SLUICE_OK;
}

static void note_outcome(const struct rank *rank, sluice_status status)
{
    struct simulation *simulation = rank->simulation;
    if (status && (!simulation->status || rank->index < simulation->failed_rank)) {
        simulation->failed_rank = rank->index;
        simulation->status = status;
        snprintf(simulation->message, MESSAGE_CAPACITY, "%s", sluice_error_message());
    }
}

static void rank_main(void *argument)
{
    struct rank *rank = argument;
    struct simulation *simulation = rank->simulation;
    const struct platform platform = {.clock = &simulation->time.clock,
                                      .net = sim_network_end(simulation->network, rank->index),
                                      .discover = discover,
                                      .context = rank};
    sluice_flow *flow = NULL;
    note_outcome(rank, flow_create_on(&platform, simulation->settings, &flow));
    if (flow && simulation->machine->dry)
        dry_rank_connect(&rank->dry);
    rank->flow = flow;
    if (flow && !simulation->time.is_given_up)
        note_outcome(rank, simulation->program(flow, simulation->context));
    rank->flow = NULL;
    note_outcome(rank, sluice_flow_destroy(flow));
    dry_rank_disconnect(&rank->dry);
}

static void give_up(struct virtual_time *time)
{
    const struct simulation *simulation = CONTAINER_OF(time, struct simulation, time);
    sim_network_cut(simulation->network, "the simulation was given up");
    for (int i = 0; i < simulation->machine->ranks; i++)
        if (simulation->ranks[i].flow)
            sluice_flow_stop(simulation->ranks[i].flow);
}

sluice_status sim_run(const struct sim_machine *machine, const char *const settings[],
                      sim_program *program, void *context, double *seconds)
{
    struct simulation simulation = {
        .machine = machine, .settings = settings, .program = program, .context = context};
    struct virtual_time *time = &simulation.time;
    virtual_time_init(time, machine->seed, machine->core_flops, machine->jitter);
    time->least_free_bytes = machine->least_free_bytes;
    time->give_up = give_up;
    simulation.network = sim_network_create(machine, time);
    struct rank *ranks = simulation.ranks = calloc((size_t)machine->ranks, sizeof *ranks);

    sluice_status status = simulation.network && ranks ? SLUICE_OK : fail_memory("the simulation");
    for (int i = 0; !status && i < machine->ranks; i++) {
        ranks[i] = (struct rank){.simulation = &simulation,
                                 .index = i,
                                 .thread = {.main = rank_main, .argument = &ranks[i]}};
        status = time->clock.start(&time->clock, &ranks[i].thread);
    }
    if (!status)
        status = virtual_time_run(time);
    if (!status && simulation.status)
        status = sluice_fail(simulation.status, "%s", simulation.message);
    if (seconds)
        *seconds = virtual_now(time);

    free(ranks);
    sim_network_free(simulation.network);
    virtual_time_free(time);
    return status;
}
