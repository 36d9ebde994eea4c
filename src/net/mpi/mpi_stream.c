#include "net/mpi/mpi_stream.h"

#include "base/number.h"

#include <glob.h>
#include <stdlib.h>

/* After so many, other transfers and the caller get a turn. */
enum { PIECES_IN_A_ROW = 64 };

/* Fabrics move a long message without the CPU, and other MPIs have other limits. */
static bool streams_would_pay(void)
{
#ifdef OPEN_MPI
    glob_t found;
    const int code = glob("/sys/class/{infiniband,cxi,gni,bxi}/*", GLOB_BRACE, NULL, &found);
    globfree(&found);
    return code == GLOB_NOMATCH;
#else
    return false;
#endif
}

static void spare_own_node(struct streams *streams, MPI_Comm node)
{
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group here = MPI_GROUP_NULL;
    int count = 0;
    MPI_Comm_group(streams->pieces, &all);
    MPI_Comm_group(node, &here);
    MPI_Group_size(here, &count);
    for (int i = 0, rank = 0; i < count; i++) {
        MPI_Group_translate_ranks(here, 1, &i, all, &rank);
        streams->peers[rank].gets_streams = false;
    }
    MPI_Group_free(&here);
    MPI_Group_free(&all);
}

int streams_open(struct streams *streams, MPI_Comm comm, MPI_Comm node, bool always)
{
    *streams = (struct streams){.pieces = comm, .tokens = MPI_COMM_NULL};
    int node_ranks = 0;
    MPI_Comm_size(comm, &streams->ranks);
    MPI_Comm_size(node, &node_ranks);
    if (node_ranks == streams->ranks && !always)
        return MPI_SUCCESS;

    struct stream_peer *peers = calloc((size_t)streams->ranks, sizeof *peers);
    int all_agree = peers && (always || streams_would_pay());
    int code = MPI_Allreduce(MPI_IN_PLACE, &all_agree, 1, MPI_INT, MPI_MIN, comm);
    if (!code && all_agree)
        code = MPI_Comm_dup(comm, &streams->tokens);
    if (code || !all_agree || !peers) {
        free(peers);
        return code;
    }
    streams->peers = peers;
    for (int rank = 0; rank < streams->ranks; rank++)
        peers[rank].gets_streams = true;
    if (!always)
        spare_own_node(streams, node);
    return MPI_SUCCESS;
}

void streams_close(struct streams *streams, bool may_call_others)
{
    if (streams->peers && may_call_others)
        MPI_Comm_free(&streams->tokens);
    free(streams->peers);
}

static int next_piece_bytes(const struct stream *stream)
{
    return (int)min64(stream->request->bytes - stream->moved, STREAM_PIECE_BYTES);
}

static int start_piece(const struct streams *streams, const struct stream *stream,
                       MPI_Request *handle)
{
    const struct net_request *request = stream->request;
    const int bytes = next_piece_bytes(stream);
    void *piece = bytes ? (char *)request->buffer + stream->moved : NULL;
    if (request->kind == NET_SEND)
        return MPI_Isend(piece, bytes, MPI_BYTE, request->peer, request->tag, streams->pieces,
                         handle);
    return MPI_Irecv(piece, bytes, MPI_BYTE, request->peer, request->tag, streams->pieces, handle);
}

int stream_start(struct streams *streams, struct stream *stream, MPI_Request *handle)
{
    const struct net_request *request = stream->request;
    if (request->kind == NET_SEND) {
        stream->stage = AWAITS_TOKEN;
        return MPI_Irecv(NULL, 0, MPI_BYTE, request->peer, request->tag, streams->tokens, handle);
    }
    stream->stage = FLOWING;
    MPI_Request token = MPI_REQUEST_NULL;
    int code = MPI_Isend(NULL, 0, MPI_BYTE, request->peer, request->tag, streams->tokens, &token);
    if (!code)
        code = MPI_Request_free(&token); /* the data that it calls for shows that it came */
    return code ? code : start_piece(streams, stream, handle);
}

/* A message of one piece holds no other up. */
static bool needs_turn(const struct stream *stream)
{
    return stream->request->kind == NET_SEND && stream->request->bytes >= STREAM_PIECE_BYTES;
}

int stream_take_turn(struct streams *streams, struct stream *stream, MPI_Request *handle)
{
    if (stream->stage != AWAITS_TURN || streams->peers[stream->request->peer].is_taken)
        return MPI_SUCCESS;
    streams->peers[stream->request->peer].is_taken = true;
    stream->stage = FLOWING;
    return start_piece(streams, stream, handle);
}

static void count_piece(struct streams *streams, struct stream *stream, MPI_Status *result)
{
    struct net_request *request = stream->request;
    int bytes = next_piece_bytes(stream);
    if (request->kind == NET_RECEIVE)
        MPI_Get_count(result, MPI_BYTE, &bytes);
    stream->moved += bytes;
    if (bytes == STREAM_PIECE_BYTES)
        return;

    if (needs_turn(stream)) {
        streams->peers[request->peer].is_taken = false;
        streams->has_free_turn = true;
    }
    stream->stage = ENDED;
    request->bytes = stream->moved;
}

int stream_advance(struct streams *streams, struct stream *stream, MPI_Request *handle,
                   MPI_Status *result)
{
    if (stream->stage == AWAITS_TOKEN && needs_turn(stream)) {
        stream->stage = AWAITS_TURN;
        streams->has_free_turn |= !streams->peers[stream->request->peer].is_taken;
        return MPI_SUCCESS;
    }
    int code = MPI_SUCCESS;
    for (int pieces = 0, has_ended = true; !code && has_ended; pieces++) {
        if (stream->stage == AWAITS_TOKEN)
            stream->stage = FLOWING;
        else
            count_piece(streams, stream, result);
        if (stream->stage == ENDED)
            break;
        code = start_piece(streams, stream, handle);
        has_ended = false;
        if (!code && pieces < PIECES_IN_A_ROW)
            code = MPI_Test(handle, &has_ended, result);
    }
    return code;
}
