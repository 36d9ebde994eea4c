#include "collectives/pattern.h"

#include "collectives/topology.h"

/* A CUDA-aware Open MPI documents GPU buffers for blocking collectives only. */
#ifdef OPEN_MPI
static const bool takes_gpus_without_blocking = false;
#else
static const bool takes_gpus_without_blocking = true;
#endif

struct policy pattern_policy(enum pattern pattern, bool is_blocking)
{
    return (struct policy){.is_accelerated = pattern <= NEIGHBOUR_ALL_GATHER,
                           .keeps_types = pattern >= REDUCE,
                           .mpi_takes_gpus = shim.is_cuda_aware && pattern < LOCAL &&
                                             (is_blocking || takes_gpus_without_blocking)};
}

static bool is_intercommunicator(MPI_Comm comm)
{
    int is_inter = 0;
    REAL(Comm_test_inter)(comm, &is_inter);
    return is_inter;
}

static bool is_root(MPI_Comm comm, int root)
{
    return root == MPI_ROOT || (root == rank_in(comm) && !is_intercommunicator(comm));
}

/* Whether this rank has a block for the root. On an intercommunicator, its group has none. */
static bool meets_root(int root)
{
    return root != MPI_ROOT && root != MPI_PROC_NULL;
}

static void cover_peers(struct side *side, MPI_Comm comm)
{
    int peers = 0;
    if (is_intercommunicator(comm))
        REAL(Comm_remote_size)(comm, &peers);
    else
        REAL(Comm_size)(comm, &peers);
    /* Equal blocks follow each other, so they are one; a transpose then packs as a whole. */
    side->blocks = side->shape == UNIFORM ? 1 : peers;
    if (__builtin_mul_overflow(side->count, peers, &side->count))
        side->blocks = 0;
}

static void cover_neighbours(MPI_Comm comm, bool sends_one_block, struct side *send,
                             struct side *receive)
{
    const struct degrees degrees = topology_degrees(comm);
    receive->blocks = degrees.sources;
    receive->neighbours = SOURCES;
    send->blocks = sends_one_block ? degrees.destinations > 0 : degrees.destinations;
    send->neighbours = sends_one_block ? NO_NEIGHBOURS : DESTINATIONS;
}

static void cover_rooted(MPI_Comm comm, int root, struct side *of_root, struct side *of_each)
{
    of_each->blocks = meets_root(root);
    of_root->blocks = 0;
    if (is_root(comm, root))
        cover_peers(of_root, comm);
}

static void cover_shares(MPI_Comm comm, struct side *send, struct side *receive)
{
    int ranks = 0;
    REAL(Comm_size)(comm, &ranks);
    send->count = receive->count * ranks;
    if (receive->counts.values) {
        for (int i = 0; i < ranks; i++)
            send->count += numbers_get(receive->counts, i);
        receive->count = numbers_get(receive->counts, rank_in(comm));
    }
    if (send->base == MPI_IN_PLACE)
        receive->count = send->count;
}

static void cover(enum pattern pattern, MPI_Comm comm, int root, struct side *send,
                  struct side *receive)
{
    switch (pattern) {
    case ALL_TO_ALL:
        cover_peers(send, comm);
        cover_peers(receive, comm);
        break;
    case NEIGHBOUR_ALL_TO_ALL:
    case NEIGHBOUR_ALL_GATHER:
        cover_neighbours(comm, pattern == NEIGHBOUR_ALL_GATHER, send, receive);
        break;
    case ALL_GATHER:
        cover_peers(receive, comm);
        break;
    case GATHER:
        cover_rooted(comm, root, receive, send);
        break;
    case SCATTER:
        cover_rooted(comm, root, send, receive);
        break;
    case BROADCAST:
        send->blocks = 0;
        receive->blocks = root != MPI_PROC_NULL;
        receive->is_read = is_root(comm, root);
        receive->is_written = !receive->is_read;
        break;
    case REDUCE:
        send->blocks = meets_root(root);
        receive->blocks = is_root(comm, root);
        break;
    case EXCLUSIVE_SCAN:
        receive->is_read = rank_in(comm) == 0; /* it gets no result, and keeps what it had */
        break;
    case REDUCE_SCATTER:
        cover_shares(comm, send, receive);
        break;
    default:
        break;
    }
}

void pattern_apply(enum pattern pattern, MPI_Comm comm, int root, struct side *send,
                   struct side *receive)
{
    if (pattern >= LOCAL || comm == MPI_COMM_NULL)
        return;
    send->blocks = receive->blocks = 1;
    send->is_read = receive->is_written = true;
    cover(pattern, comm, root, send, receive);
    if (send->base == MPI_IN_PLACE) {
        send->blocks = 0;
        receive->is_read = true;
    }
    if (receive->base == MPI_IN_PLACE)
        receive->blocks = 0;
}
