/* What the ranks of a halo tell each other while it is created. */
#include "net/mpi/halo.h"
#include "net/mpi/program_mpi.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What a sender says of one message. */
struct offer {
    int64_t tag, index, bytes;
};

enum { OFFER_WORDS = sizeof(struct offer) / sizeof(int64_t), OFFER_TAG = 0 };

void verdict_keep(struct verdict *verdict, sluice_status status)
{
    if (!status || verdict->status)
        return;
    verdict->status = status;
    snprintf(verdict->message, sizeof verdict->message, "%s", sluice_error_message());
}

sluice_status verdict_return(const struct verdict *verdict)
{
    return verdict->status ? sluice_fail(verdict->status, "%s", verdict->message) : SLUICE_OK;
}

/* Give all ranks the failure of the lowest rank that has one. */
static sluice_status agree(const struct sluice_halo *halo, sluice_status status)
{
    struct verdict verdict = {0};
    verdict_keep(&verdict, status);
    int failed = status ? halo->rank : halo->ranks;
    int code = MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, halo->comm);
    if (!code && failed == halo->ranks)
        return SLUICE_OK;
    if (!code)
        code = MPI_Bcast(&verdict, sizeof verdict, MPI_BYTE, failed, halo->comm);
    if (code)
        return mpi_check(code, "create a halo");
    return sluice_fail(verdict.status, "sluice_halo_create: on rank %d, %s", failed,
                       verdict.message);
}

/* Offers come in order, so among the receives of one peer and tag the matched ones are first. */
static struct message *next_receive(const struct sluice_halo *halo, int peer, int64_t tag)
{
    struct message *low = halo->messages;
    struct message *const end = low + halo->receive_count;
    for (struct message *high = end; low < high;) {
        struct message *middle = low + (high - low) / 2;
        const bool is_earlier = middle->tag < tag || (middle->tag == tag && middle->is_matched);
        if (middle->peer < peer || (middle->peer == peer && is_earlier))
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && low->peer == peer && low->tag == tag ? low : NULL;
}

static sluice_status match(const struct sluice_halo *halo, int peer, struct offer offer)
{
    struct message *receive = next_receive(halo, peer, offer.tag);
    if (!receive)
        return sluice_fail(SLUICE_EINVAL,
                           "no receive matches sends[%" PRId64 "] of rank %d, with tag %" PRId64,
                           offer.index, peer, offer.tag);
    receive->is_matched = true;
    if (receive->bytes != offer.bytes)
        return sluice_fail(SLUICE_EINVAL,
                           "receives[%d] has %" PRId64 " bytes, but sends[%" PRId64
                           "] of rank %d, with tag %d, has %" PRId64,
                           receive->index, receive->bytes, offer.index, peer, receive->tag,
                           offer.bytes);
    return SLUICE_OK;
}

static int take_offer(const struct sluice_halo *halo, struct verdict *verdict)
{
    int has_come = 0;
    MPI_Status from;
    int code = MPI_Iprobe(MPI_ANY_SOURCE, OFFER_TAG, halo->comm, &has_come, &from);
    if (code || !has_come)
        return code;
    struct offer offer = {0};
    code = MPI_Recv(&offer, OFFER_WORDS, MPI_INT64_T, from.MPI_SOURCE, OFFER_TAG, halo->comm,
                    MPI_STATUS_IGNORE);
    if (!code)
        verdict_keep(verdict, match(halo, from.MPI_SOURCE, offer));
    return code;
}

/* Take offers until `request` is complete. */
static int take_offers_during(const struct sluice_halo *halo, MPI_Request *request,
                              struct verdict *verdict)
{
    int code = MPI_SUCCESS;
    for (int is_complete = 0; !code && !is_complete;) {
        code = take_offer(halo, verdict);
        if (!code)
            code = MPI_Test(request, &is_complete, MPI_STATUS_IGNORE);
    }
    return code;
}

/*
 * A rank cannot trust its own list to say who will make it an offer. So offers are synchronous, and
 * it enters a barrier once its own are taken: when that ends, none is left anywhere. No rank needs
 * memory or messages in proportion to the number of ranks.
 */
static int trade_offers(const struct sluice_halo *halo, struct offer offers[],
                        MPI_Request requests[], struct verdict *verdict)
{
    const struct message *sends = halo->messages + halo->receive_count;
    const int count = halo->message_count - halo->receive_count;
    int code = MPI_SUCCESS;
    for (int i = 0; !code && i < count; i++) {
        offers[i] = (struct offer){sends[i].tag, sends[i].index, sends[i].bytes};
        code = MPI_Issend(&offers[i], OFFER_WORDS, MPI_INT64_T, sends[i].peer, OFFER_TAG,
                          halo->comm, &requests[i]);
    }
    for (int i = 0; !code && i < count; i++)
        code = take_offers_during(halo, &requests[i], verdict);
    MPI_Request barrier = MPI_REQUEST_NULL;
    if (!code)
        code = MPI_Ibarrier(halo->comm, &barrier);
    return code ? code : take_offers_during(halo, &barrier, verdict);
}

static sluice_status check_receives(const struct sluice_halo *halo)
{
    for (const struct message *m = halo->messages; m < halo->messages + halo->receive_count; m++)
        if (!m->is_matched)
            return sluice_fail(SLUICE_EINVAL,
                               "no send of rank %d matches receives[%d], with tag %d", m->peer,
                               m->index, m->tag);
    return SLUICE_OK;
}

sluice_status halo_match(struct sluice_halo *halo, sluice_status status)
{
    const size_t room = (size_t)(halo->message_count - halo->receive_count) + 1;
    struct offer *offers = calloc(room, sizeof *offers);
    MPI_Request *requests = calloc(room, sizeof(MPI_Request));
    if (!status && (!offers || !requests))
        status = fail_memory("the messages of a halo");

    struct verdict verdict = {0};
    status = agree(halo, status);
    if (!status && offers && requests)
        status = mpi_check(trade_offers(halo, offers, requests, &verdict), "create a halo");
    free(offers);
    free(requests);
    if (status)
        return status;
    return agree(halo, verdict.status ? verdict_return(&verdict) : check_receives(halo));
}
