/* The work of `sluice bench halo` under one MPI. The command has checked its arguments. */
#include "../layout_table.h"

#include "workloads/exchange.h"

enum { TRIALS = 2 };

/* The other ranks are waiting for this one's messages, so no failure can be agreed on. */
static sluice_status end_job_on(sluice_status status)
{
    return status ? sluice_fail(SLUICE_ENETWORK, "%s", sluice_error_message()) : SLUICE_OK;
}

static sluice_status measure(const struct workload *workload, sluice_packer *packer, int64_t repeat,
                             double microseconds[])
{
    struct exchange exchange;
    sluice_status status = exchange_open(workload, packer, &exchange);
    struct trial trials[TRIALS] = {exchange_trial(&exchange, "sluice_halo", step_by_halo),
                                   exchange_trial(&exchange, NAME_OF_MPI, step_by_mpi)};
    const int count = !packer || sluice_mpi_is_cuda_aware() ? TRIALS : 1;
    if (!status)
        status = time_trials(trials, count, repeat, microseconds);
    if (status)
        return status;
    for (int i = 0; i < count; i++)
        microseconds[i] *= 1e6;
    exchange_close(&exchange);
    return SLUICE_OK;
}

static const struct layout_table table = {
    .keys = {"halo_us", "mpi_us", "gpu_halo_us", "gpu_mpi_us"},
    .host_keys = TRIALS,
    .exchanges = true,
    .measure = measure,
};

static sluice_status run(const struct session *session, const struct request *request)
{
    int least_gpus = sluice_flow_gpus(session->flow);
    MPI_Allreduce(MPI_IN_PLACE, &least_gpus, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    const int gpu = least_gpus ? exchange_choose_gpu() : -1;
    return end_job_on(layout_table_run(&table, session, request, gpu));
}

static sluice_status start(int argc, char *argv[], struct session *session, struct request *request)
{
    struct arguments arguments;
    sluice_status status = arguments_split(argc, argv, &arguments);
    request->operands[0] = arguments.words[0];
    if (!status)
        status = layout_table_prepare(true, &arguments, request);
    if (!status)
        status = option_switch(&arguments, OPTION_JSON, "SLUICE_JSON", &session->json);
    if (!status)
        status = option_switch(&arguments, OPTION_QUIET, "SLUICE_QUIET", &session->quiet);
    return status ? status : session_start(session, &arguments);
}

int main(int argc, char *argv[])
{
    MPI_Init(NULL, NULL);
    struct session session = session_create();
    struct request request = {0};
    sluice_status status = start(argc, argv, &session, &request);
    if (!status)
        status = run(&session, &request);
    const int exit_status = session_end(&session, status);
    MPI_Finalize();
    return exit_status;
}
