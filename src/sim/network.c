/* A network that matches by peer and tag alone, so that messages overtake each other. */
#include "base/number.h"
#include "base/status.h"
#include "sim/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct post {
    struct list link;
    struct net_request *request;
    int rank;
    double done_at;
    struct post *partner; /* until the bytes have moved, which is as late as it may be */
};

struct endpoint {
    struct net net;
    struct sim_network *network;
    struct list unmatched; /* its receives, and the sends to it */
    struct list under_way; /* its own */
    struct post *collective;
    int sends;
    double sending_until, receiving_until;
};

struct sim_network {
    const struct sim_machine *machine;
    struct virtual_time *time;
    int in_collective;
    struct endpoint ends[];
};

static void match(struct sim_network *network, struct post *send, struct post *receive)
{
    const struct sim_link *link = &network->machine->network;
    struct endpoint *from = &network->ends[send->rank];
    struct endpoint *to = &network->ends[receive->rank];
    const double start =
        fmax(virtual_now(network->time), fmax(from->sending_until, to->receiving_until));
    const double sent = start + (double)send->request->bytes / link->bytes_a_second;

    from->sending_until = to->receiving_until = sent;
    send->done_at = virtual_end(network->time, sent, link->latency);
    receive->done_at = virtual_end(network->time, sent, link->latency);
    send->partner = receive;
    receive->partner = send;
    list_append(&from->under_way, &send->link);
    list_append(&to->under_way, &receive->link);
}

static int sender_of(const struct post *post)
{
    return post->request->kind == NET_SEND ? post->rank : post->request->peer;
}

static sluice_status post_message(struct sim_network *network, struct post *post)
{
    const struct net_request *request = post->request;
    const bool is_send = request->kind == NET_SEND;
    struct list *unmatched = &network->ends[is_send ? request->peer : post->rank].unmatched;
    list_for_each (link, unmatched) {
        struct post *other = CONTAINER_OF(link, struct post, link);
        if (sender_of(other) != sender_of(post) || other->request->tag != request->tag)
            continue;
        struct post *send = is_send ? post : other;
        struct post *receive = is_send ? other : post;
        if (other->request->kind == request->kind ||
            send->request->bytes > receive->request->bytes) {
            free(post);
            return sluice_fail(SLUICE_ENETWORK, "two transfers with tag %d clash", request->tag);
        }
        list_remove(link);
        match(network, send, receive);
        return SLUICE_OK;
    }
    list_append(unmatched, &post->link);
    return SLUICE_OK;
}

static void combine(const struct net_request *into, const struct net_request *from)
{
    int64_t *values = into->buffer;
    const int64_t *others = from->buffer;
    for (int64_t i = 0; i < into->bytes / (int64_t)sizeof *values; i++)
        values[i] = into->kind == NET_MIN ? min64(values[i], others[i]) : values[i] + others[i];
}

static sluice_status run_collective(struct sim_network *network)
{
    const struct sim_machine *machine = network->machine;
    const struct net_request *first = network->ends[0].collective->request;
    const int root = first->kind == NET_BROADCAST ? first->peer : 0;
    const struct net_request *result = network->ends[root].collective->request;
    for (int rank = 0; rank < machine->ranks; rank++) {
        const struct net_request *request = network->ends[rank].collective->request;
        if (request->kind != result->kind || request->bytes != result->bytes)
            return sluice_fail(SLUICE_ENETWORK, "the ranks are in different collectives");
        if (rank != root && request->kind != NET_BROADCAST)
            combine(result, request);
    }

    for (int rank = 0; rank < machine->ranks; rank++) {
        struct endpoint *end = &network->ends[rank];
        struct post *post = end->collective;
        memmove(post->request->buffer, result->buffer, (size_t)result->bytes);
        post->done_at =
            virtual_end(network->time, 0, machine->network.latency * log2(machine->ranks));
        list_append(&end->under_way, &post->link);
        end->collective = NULL;
    }
    network->in_collective = 0;
    return SLUICE_OK;
}

static sluice_status check_health(const struct sim_network *network)
{
    const double fails_at = network->machine->network_fails_at;
    return fails_at > 0 && virtual_now(network->time) >= fails_at
               ? sluice_fail(SLUICE_ENETWORK, "the simulated network failed")
               : SLUICE_OK;
}

static sluice_status start(struct net *net, struct net_request *request)
{
    struct endpoint *end = CONTAINER_OF(net, struct endpoint, net);
    struct sim_network *network = end->network;
    if (check_health(network))
        return SLUICE_ENETWORK;
    if (request->kind == NET_SEND && ++end->sends > NET_MOST_SENDS)
        return sluice_fail(SLUICE_ENETWORK, "too many sends are under way");
    struct post *post = calloc(1, sizeof *post);
    if (!post)
        return fail_memory("a simulated message");
    post->request = request;
    post->rank = net->rank;

    if (request->kind == NET_SEND || request->kind == NET_RECEIVE)
        return post_message(network, post);
    if (request->kind == NET_NODE_GATHER) {
        list_append(&end->under_way, &post->link);
        return SLUICE_OK;
    }
    end->collective = post;
    return ++network->in_collective == net->ranks ? run_collective(network) : SLUICE_OK;
}

static void deliver(struct post *post)
{
    const bool is_send = post->request->kind == NET_SEND;
    const struct net_request *send = is_send ? post->request : post->partner->request;
    struct net_request *receive = is_send ? post->partner->request : post->request;
    if (send->bytes)
        memcpy(receive->buffer, send->buffer, (size_t)send->bytes);
    receive->bytes = send->bytes;
    post->partner->partner = NULL;
}

static sluice_status poll(struct net *net, struct net_request **done)
{
    struct endpoint *end = CONTAINER_OF(net, struct endpoint, net);
    *done = NULL;
    if (check_health(end->network))
        return SLUICE_ENETWORK;
    for (struct list *link = end->under_way.next; link != &end->under_way;) {
        struct post *post = CONTAINER_OF(link, struct post, link);
        link = link->next;
        if (post->done_at > virtual_now(end->network->time))
            continue;
        if (post->partner)
            deliver(post);
        end->sends -= post->request->kind == NET_SEND;
        post->request->next = *done;
        *done = post->request;
        list_remove(&post->link);
        free(post);
    }
    return SLUICE_OK;
}

static void close_end(struct net *net, bool broken)
{
    (void)net, (void)broken; /* the ends are freed together */
}

struct sim_network *sim_network_create(const struct sim_machine *machine, struct virtual_time *time)
{
    static const struct net_ops ops = {.start = start, .poll = poll, .close = close_end};
    struct sim_network *network =
        calloc(1, sizeof *network + (size_t)machine->ranks * sizeof network->ends[0]);
    if (!network)
        return NULL;
    network->machine = machine;
    network->time = time;
    for (int rank = 0; rank < machine->ranks; rank++) {
        struct endpoint *end = &network->ends[rank];
        end->net = (struct net){.ops = &ops,
                                .rank = rank,
                                .ranks = machine->ranks,
                                .node_ranks = 1,
                                .tag_limit = machine->tag_limit,
                                .any_thread = machine->any_thread,
                                .name = "a simulated network"};
        end->network = network;
        list_init(&end->unmatched);
        list_init(&end->under_way);
    }
    return network;
}

struct net *sim_network_end(struct sim_network *network, int rank)
{
    return &network->ends[rank].net;
}

static void free_posts(struct list *posts)
{
    for (struct list *link = posts->next; link != posts;) {
        struct post *post = CONTAINER_OF(link, struct post, link);
        link = link->next;
        free(post);
    }
}

void sim_network_free(struct sim_network *network)
{
    for (int rank = 0; network && rank < network->machine->ranks; rank++) {
        free_posts(&network->ends[rank].unmatched);
        free_posts(&network->ends[rank].under_way);
        free(network->ends[rank].collective);
    }
    free(network);
}
