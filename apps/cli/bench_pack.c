/* sluice bench pack */
#include "layout_table.h"

#include "workloads/packing.h"

#include <string.h>

enum { HOST_TRIALS = 5, GPU_TRIALS = 2 };

static sluice_status step_by_memcpy(const struct trial *trial)
{
    memcpy(trial->to->data, trial->from->data, (size_t)trial->from->bytes);
    return SLUICE_OK;
}

static sluice_status measure_host(const struct packing *packing, int64_t repeat, double rates[])
{
    struct trial trials[HOST_TRIALS] = {
        packing_trial(packing, PACK, "sluice_pack", step_by_sluice),
        packing_trial(packing, UNPACK, "sluice_unpack", step_by_sluice),
        packing_trial(packing, PACK, "the hand-written loop", step_by_hand),
        packing_trial(packing, UNPACK, "the hand-written loop", step_by_hand),
        {.name = "memcpy", .step = step_by_memcpy, .from = &packing->packed, .to = &packing->copy},
    };
    double seconds[HOST_TRIALS];
    const sluice_status status = time_trials(trials, HOST_TRIALS, repeat, seconds);
    for (int i = 0; i < HOST_TRIALS; i++)
        rates[i] = trial_rate(&trials[i], seconds[i]);
    return status;
}

static sluice_status measure_gpu(const struct packing *packing, int64_t repeat,
                                 double microseconds[])
{
    struct trial trials[GPU_TRIALS] = {
        packing_trial(packing, PACK, "the GPU's fused pack", step_fused),
        packing_trial(packing, PACK, "the GPU's pack", step_separately),
    };
    const sluice_status status = time_trials(trials, GPU_TRIALS, repeat, microseconds);
    for (int i = 0; i < GPU_TRIALS; i++)
        microseconds[i] *= 1e6;
    return status;
}

static sluice_status measure(const struct workload *workload, sluice_packer *packer, int64_t repeat,
                             double figures[])
{
    struct packing packing;
    sluice_status status = packing_open(workload, packer, packer ? MESSAGES : 1, &packing);
    if (!status)
        status = (packer ? measure_gpu : measure_host)(&packing, repeat, figures);
    return packing_close(&packing, status);
}

static const struct layout_table table = {
    .keys = {"pack_gbs", "unpack_gbs", "hand_pack_gbs", "hand_unpack_gbs", "memcpy_gbs",
             "gpu_fused_us", "gpu_separate_us"},
    .host_keys = HOST_TRIALS,
    .measure = measure,
};

static sluice_status prepare(const struct arguments *arguments, struct request *request)
{
    return layout_table_prepare(false, arguments, request);
}

static sluice_status run(struct session *session, const struct request *request)
{
    const int gpu = sluice_flow_gpus(session->flow) ? 0 : -1;
    return session->speaks ? layout_table_run(&table, session, request, gpu) : SLUICE_OK;
}

const struct command bench_pack_command = {
    .group = "bench",
    .name = "pack",
    .synopsis = "bench pack [NAME]",
    .summary = "time packing, on the layouts of applications",
    .details = "Pack and unpack the messages of MILC, NAS MG, specfem3D, LAMMPS, WRF and FFTs,\n"
               "beside a hand-written loop and memcpy, in GB/s. On a GPU, also pack 26 of each,\n"
               "fused and with one launch a message, in microseconds. NAME keeps only the layouts\n"
               "whose names hold it.\n",
    .options = OPTION_BIT(OPTION_REPEAT),
    .most_operands = 1,
    .prepare = prepare,
    .run = run,
};
