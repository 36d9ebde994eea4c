/* A whole exchange of 26 GPU messages, against a hand-written one. Start it with mpirun. */
#include "gpu/hand.h"
#include "support/ours.h"
#include "workloads/exchange.h"

#include <string.h>

enum { OURS, BY_HAND, AWARE_MPI, SIDES };

struct by_hand {
    struct hand hand;
    struct site outgoing, incoming;
    bool is_staged; /* through pinned memory, as the MPI is not CUDA-aware */
};

static sluice_status exchange_by_hand(const struct trial *trial)
{
    const struct by_hand *self = trial->context;
    const struct site *out = &self->outgoing, *in = &self->incoming;
    hand_launch(&self->hand, trial->from, out, 0, MESSAGES);
    if (self->is_staged)
        NVIDIA(cuMemcpyDtoHAsync, out->mirror, (CUdeviceptr)out->data, (size_t)out->bytes, NULL);
    NVIDIA(cuStreamSynchronize, NULL);
    exchange_plainly(&linked_mpi, trial->team, self->is_staged ? out->mirror : out->data,
                     self->is_staged ? in->mirror : in->data, site_pitch(out), (int)site_pitch(out),
                     MPI_BYTE);
    if (self->is_staged)
        NVIDIA(cuMemcpyHtoDAsync, (CUdeviceptr)in->data, in->mirror, (size_t)in->bytes, NULL);
    hand_launch(&self->hand, in, trial->to, 0, MESSAGES);
    NVIDIA(cuStreamSynchronize, NULL);
    return SLUICE_OK;
}

static void compare(const struct shape *shape, const struct options *options)
{
    if (!strcasestr(shape->name, options->only))
        return;
    struct by_hand by_hand = {.is_staged = !sluice_mpi_is_cuda_aware()};
    struct hand *hand = &by_hand.hand;
    struct exchange exchange;
    hand_create(shape, options->size << 10, hand);
    check(site_create(&hand->workload, hand->packer, PACKED, MESSAGES, &by_hand.outgoing));
    check(site_create(&hand->workload, hand->packer, PACKED, MESSAGES, &by_hand.incoming));
    check(exchange_open(&hand->workload, hand->packer, &exchange));

    struct trial trials[SIDES] = {
        exchange_trial(&exchange, "Sluice", step_by_halo),
        exchange_trial(&exchange, "one hand-written kernel, and " NAME_OF_MPI, exchange_by_hand),
        exchange_trial(&exchange, "CUDA-aware " NAME_OF_MPI " with datatypes", step_by_mpi)};
    trials[BY_HAND].context = &by_hand;
    struct side sides[SIDES];
    const int count = by_hand.is_staged ? AWARE_MPI : SIDES;
    measure_trials(trials, sides, count, GPU_RUN_MICROSECONDS, options->pairs);
    for (int peer = BY_HAND; peer < count; peer++)
        trials_row("gpu halo", peer == BY_HAND ? 1 : 0, options->judged, &sides[OURS],
                   &sides[peer]);

    exchange_close(&exchange);
    site_destroy(&by_hand.incoming);
    site_destroy(&by_hand.outgoing);
    hand_destroy(hand);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the KiB of a message", 16, 2, 15};
    struct options options = options_parse(argc, argv, &defaults);
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int gpu = exchange_choose_gpu();
    const bool has_gpu = (gpu >= 0 || rank == 0) && hand_open_gpu("gpu halo", gpu);
    if (has_gpu && rank == 0) {
        options.judged &= note_gpu("gpu halo");
        if (!sluice_mpi_is_cuda_aware())
            table_note("gpu halo: this %s is not CUDA-aware, so it has no row", NAME_OF_MPI);
    }
    if (has_gpu) {
        compare(&sparse_shape, &options);
        compare(&dense_shape, &options);
    }
    MPI_Finalize();
    return has_gpu ? 0 : EXIT_UNMEASURED;
}
