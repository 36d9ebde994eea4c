#include "workloads/exchange.h"

#include <dlfcn.h>

const struct mpi_calls linked_mpi = {MPI_Irecv, MPI_Isend, MPI_Waitall};

static double largest_of_all(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

/*
 * The ranks form a 3D grid, in which each row wraps round into the next. A message that would come
 * back to its sender goes to the next rank, so that on 2 ranks all of them travel.
 */
static struct team join_team(void)
{
    struct team team = {.largest = largest_of_all};
    int ranks = 1, grid[3] = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 3, grid);
    for (int message = 0; message < MESSAGES; message++) {
        const int cell = message + (message >= MESSAGES / 2); /* of 27, without the centre */
        const int x = cell % 3 - 1, y = cell / 3 % 3 - 1, z = cell / 9 - 1;
        const int distance = (x + grid[0] * (y + grid[1] * z)) % ranks;
        const int shift = distance ? distance : 1;
        team.receivers[message] = (team.rank + ranks + shift) % ranks;
        team.senders[message] = (team.rank + ranks - shift) % ranks;
    }
    return team;
}

static sluice_status create_halo(struct exchange *exchange)
{
    sluice_message sends[MESSAGES], receives[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        sends[i] = (sluice_message){site_items(&exchange->sent, i), exchange->team.receivers[i], i};
        receives[i] =
            (sluice_message){site_items(&exchange->received, i), exchange->team.senders[i], i};
    }
    return sluice_halo_create(MPI_COMM_WORLD, sends, MESSAGES, receives, MESSAGES, &exchange->halo);
}

sluice_status exchange_open(const struct workload *workload, sluice_packer *packer,
                            struct exchange *out)
{
    *out = (struct exchange){.team = join_team(), .type = MPI_DATATYPE_NULL};
    sluice_status status = site_create(workload, packer, IN_ARRAY, MESSAGES, &out->sent);
    if (!status)
        status = site_create(workload, packer, IN_ARRAY, MESSAGES, &out->received);
    if (!status)
        status = datatype_create(workload, &out->type);
    return status ? status : create_halo(out);
}

void exchange_close(struct exchange *exchange)
{
    sluice_halo_destroy(exchange->halo);
    if (exchange->type != MPI_DATATYPE_NULL)
        MPI_Type_free(&exchange->type);
    site_destroy(&exchange->received);
    site_destroy(&exchange->sent);
}

struct trial exchange_trial(const struct exchange *exchange, const char *name, trial_step *step)
{
    return (struct trial){.name = name,
                          .step = step,
                          .from = &exchange->sent,
                          .to = &exchange->received,
                          .context = exchange,
                          .team = &exchange->team};
}

void exchange_plainly(const struct mpi_calls *mpi, const struct team *team, const char *sent,
                      char *received, int64_t pitch, int count, MPI_Datatype type)
{
    MPI_Request requests[2 * MESSAGES];
    for (int i = 0; i < MESSAGES; i++)
        mpi->Irecv(received + i * pitch, count, type, team->senders[i], i, MPI_COMM_WORLD,
                   &requests[i]);
    for (int i = 0; i < MESSAGES; i++)
        mpi->Isend(sent + i * pitch, count, type, team->receivers[i], i, MPI_COMM_WORLD,
                   &requests[MESSAGES + i]);
    mpi->Waitall(2 * MESSAGES, requests, MPI_STATUSES_IGNORE);
}

void exchange_typed(const struct mpi_calls *mpi, const struct exchange *exchange)
{
    exchange_plainly(mpi, &exchange->team, site_message(&exchange->sent, 0),
                     site_message(&exchange->received, 0), site_pitch(&exchange->sent), 1,
                     exchange->type);
}

sluice_status step_by_halo(const struct trial *trial)
{
    const struct exchange *exchange = trial->context;
    const sluice_status status = sluice_halo_start(exchange->halo, NULL);
    return status ? status : sluice_halo_wait(exchange->halo);
}

sluice_status step_by_mpi(const struct trial *trial)
{
    exchange_typed(&linked_mpi, trial->context);
    return SLUICE_OK;
}

static bool gpu_exists(int gpu)
{
    sluice_packer *packer = NULL;
    const bool exists = sluice_packer_create(gpu, &packer) == SLUICE_OK;
    sluice_packer_destroy(packer);
    return exists;
}

/* These calls have had one signature only, so they need neither CUDA's headers nor its lookup. */
static bool make_current(int gpu)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return false;
    int (*const get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*const retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    int (*const set_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
    int device = 0;
    void *context = NULL;
    return get_device && retain && set_current && !get_device(&device, gpu) &&
           !retain(&context, device) && !set_current(context);
}

int exchange_choose_gpu(void)
{
    MPI_Comm node = MPI_COMM_NULL;
    int place = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);

    int gpus = place + 1; /* or more, which makes no difference to this rank */
    while (gpus > 0 && !gpu_exists(gpus - 1))
        gpus--;
    const int gpu = gpus > 0 && make_current(place % gpus) ? place % gpus : -1;
    return largest_of_all(gpu < 0) > 0 ? -1 : gpu;
}
