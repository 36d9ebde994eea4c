/* A network that matches by peer and tag alone, so that messages overtake each other. */
#include "base/number.h"
#include "base/status.h"
#include "sim/parts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 251 };

/* A rank that has failed forgets its requests, so others use only the copies here. */
struct post {
    struct list link;
    struct net_request request, *original;
    int rank;
    double done_at;
    struct post *partner; /* until the bytes have moved, which is as late as it may be */
    int64_t values[];     /* of a collective */
};

struct endpoint {
    struct net net;
    struct sim_network *network;
    struct list under_way; /* its own */
    struct post *collective;
    int sends;
    double first_done_at; /* of those under way */
    const struct bell *bell;
    double sending_until, receiving_until; /* of its node's link, if it has the node's number */
    double copying_until, copy_seconds;
    struct list unmatched[BUCKETS]; /* its receives, and the sends to it, by sender and tag */
};

struct sim_network {
    const struct sim_machine *machine;
    struct virtual_time *time;
    int in_collective;
    char failure[MESSAGE_CAPACITY]; /* of every call, once it is not empty */
    struct endpoint ends[];
};

static void set_under_way(struct sim_network *network, struct post *post, double done_at)
{
    struct endpoint *end = &network->ends[post->rank];
    post->done_at = done_at;
    list_append(&end->under_way, &post->link);
    end->first_done_at = fmin(end->first_done_at, done_at);
    virtual_ring(network->time, end->bell, done_at);
}

/* Returns when the last byte arrives. A busy receiver does not hold up the sender's other sends. */
static double cross_nodes(struct sim_network *network, int from, int to, double seconds)
{
    double *sending_until = &network->ends[from].sending_until;
    double *receiving_until = &network->ends[to].receiving_until;
    const double now = virtual_now(network->time);
    *sending_until = fmax(*sending_until, now) + seconds;
    *receiving_until = fmax(*receiving_until, now) + seconds;
    return fmax(*sending_until, *receiving_until);
}

static double copy_within_node(struct endpoint *receiver, double seconds)
{
    receiver->copy_seconds += seconds;
    receiver->copying_until =
        fmax(receiver->copying_until, virtual_now(receiver->network->time)) + seconds;
    return receiver->copying_until;
}

static void match(struct sim_network *network, struct post *send, struct post *receive)
{
    const struct sim_machine *machine = network->machine;
    const int from = sim_node_of(machine, send->rank);
    const int to = sim_node_of(machine, receive->rank);
    const struct sim_link *link =
        from == to && send->rank != receive->rank ? &machine->within_node : &machine->network;
    const double seconds = (double)send->request.bytes / link->bytes_a_second;
    const double sent = link == &machine->network
                            ? cross_nodes(network, from, to, seconds)
                            : copy_within_node(&network->ends[receive->rank], seconds);

    send->partner = receive;
    receive->partner = send;
    set_under_way(network, send, virtual_end(network->time, sent, link->latency));
    set_under_way(network, receive, virtual_end(network->time, sent, link->latency));
}

static int sender_of(const struct post *post)
{
    return post->request.kind == NET_SEND ? post->rank : post->request.peer;
}

static sluice_status post_message(struct sim_network *network, struct post *post)
{
    const struct net_request *request = &post->request;
    const bool is_send = request->kind == NET_SEND;
    struct endpoint *receiver = &network->ends[is_send ? request->peer : post->rank];
    struct list *unmatched =
        &receiver->unmatched[(37 * (int64_t)sender_of(post) + request->tag) % BUCKETS];
    list_for_each (link, unmatched) {
        struct post *other = CONTAINER_OF(link, struct post, link);
        if (sender_of(other) != sender_of(post) || other->request.tag != request->tag)
            continue;
        struct post *send = is_send ? post : other;
        struct post *receive = is_send ? other : post;
        if (other->request.kind == request->kind || send->request.bytes > receive->request.bytes) {
            sluice_fail(SLUICE_ENETWORK, "two transfers with tag %d clash", request->tag);
            free(post);
            return SLUICE_ENETWORK;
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
    const struct net_request *first = &network->ends[0].collective->request;
    const int root = first->kind == NET_BROADCAST ? first->peer : 0;
    const struct net_request *result = &network->ends[root].collective->request;
    for (int rank = 0; rank < machine->ranks; rank++) {
        const struct net_request *request = &network->ends[rank].collective->request;
        if (request->kind != result->kind || request->bytes != result->bytes)
            return sluice_fail(SLUICE_ENETWORK, "the ranks are in different collectives");
        if (rank != root && request->kind != NET_BROADCAST)
            combine(result, request);
    }

    const double latency = sim_node_of(machine, machine->ranks - 1) ? machine->network.latency
                                                                    : machine->within_node.latency;
    for (int rank = 0; rank < machine->ranks; rank++) {
        struct endpoint *end = &network->ends[rank];
        struct post *post = end->collective;
        memmove(post->values, result->buffer, (size_t)result->bytes);
        set_under_way(network, post, virtual_end(network->time, 0, latency * log2(machine->ranks)));
        end->collective = NULL;
    }
    network->in_collective = 0;
    return SLUICE_OK;
}

static sluice_status check_health(const struct sim_network *network)
{
    const double fails_at = network->machine->network_fails_at;
    if (fails_at > 0 && virtual_now(network->time) >= fails_at)
        return sluice_fail(SLUICE_ENETWORK, "the simulated network failed");
    return *network->failure ? sluice_fail(SLUICE_ENETWORK, "%s", network->failure) : SLUICE_OK;
}

static bool has_values(const struct net_request *request)
{
    return request->kind == NET_MIN || request->kind == NET_SUM || request->kind == NET_BROADCAST;
}

static sluice_status post_request(struct endpoint *end, struct net_request *request)
{
    struct sim_network *network = end->network;
    if (request->kind == NET_SEND && ++end->sends > NET_MOST_SENDS)
        return sluice_fail(SLUICE_ENETWORK, "too many sends are under way");
    const size_t value_bytes = has_values(request) ? (size_t)request->bytes : 0;
    struct post *post = malloc(sizeof *post + value_bytes);
    if (!post)
        return fail_memory("a simulated message");
    *post = (struct post){.request = *request, .original = request, .rank = end->net.rank};

    if (request->kind == NET_SEND || request->kind == NET_RECEIVE)
        return post_message(network, post);
    if (request->kind == NET_NODE_GATHER) {
        set_under_way(network, post, 0);
        return SLUICE_OK;
    }
    if (value_bytes)
        memcpy(post->values, request->buffer, value_bytes);
    post->request.buffer = post->values;
    end->collective = post;
    return ++network->in_collective == end->net.ranks ? run_collective(network) : SLUICE_OK;
}

/* The others learn it at once, and with the cause in this thread's message. */
static void leave(const struct endpoint *end)
{
    char failure[MESSAGE_CAPACITY];
    snprintf(failure, sizeof failure, "rank %d has left after a failure: %s", end->net.rank,
             sluice_error_message());
    sim_network_cut(end->network, failure);
}

static sluice_status start(struct net *net, struct net_request *request)
{
    struct endpoint *end = CONTAINER_OF(net, struct endpoint, net);
    if (check_health(end->network))
        return SLUICE_ENETWORK;
    const sluice_status status = post_request(end, request);
    if (status)
        leave(end);
    return status;
}

static void deliver(struct post *post)
{
    const bool is_send = post->request.kind == NET_SEND;
    const struct net_request *send = is_send ? &post->request : &post->partner->request;
    struct net_request *receive = is_send ? &post->partner->request : &post->request;
    if (send->bytes && send->buffer) /* a dry flow's tiles have none */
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
    const double now = virtual_now(end->network->time);
    if (now < end->first_done_at)
        return SLUICE_OK;

    end->first_done_at = INFINITY;
    for (struct list *link = end->under_way.next; link != &end->under_way;) {
        struct post *post = CONTAINER_OF(link, struct post, link);
        link = link->next;
        if (post->done_at > now) {
            end->first_done_at = fmin(end->first_done_at, post->done_at);
            continue;
        }
        if (post->partner)
            deliver(post);
        end->sends -= post->request.kind == NET_SEND;
        if (has_values(&post->request) && post->request.bytes)
            memcpy(post->original->buffer, post->values, (size_t)post->request.bytes);
        post->original->bytes = post->request.bytes;
        post->original->next = *done;
        *done = post->original;
        list_remove(&post->link);
        free(post);
    }
    return SLUICE_OK;
}

/* The ends are freed together. */
static void close_end(struct net *net, bool broken)
{
    if (broken)
        leave(CONTAINER_OF(net, struct endpoint, net));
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
        const int node_ranks = machine->node_ranks ? machine->node_ranks : 1;
        const int first = rank - rank % node_ranks;
        end->net = (struct net){.ops = &ops,
                                .rank = rank,
                                .ranks = machine->ranks,
                                .node_rank = rank - first,
                                .node_ranks = (int)min64(node_ranks, machine->ranks - first),
                                .tag_limit = machine->tag_limit,
                                .any_thread = machine->any_thread,
                                .name = "a simulated network"};
        end->network = network;
        for (int i = 0; i < BUCKETS; i++)
            list_init(&end->unmatched[i]);
        list_init(&end->under_way);
    }
    return network;
}

struct net *sim_network_end(struct sim_network *network, int rank)
{
    return &network->ends[rank].net;
}

void sim_network_connect(struct net *net, const struct bell *bell)
{
    CONTAINER_OF(net, struct endpoint, net)->bell = bell;
}

void sim_network_cut(struct sim_network *network, const char *failure)
{
    if (*network->failure)
        return;
    snprintf(network->failure, sizeof network->failure, "%s", failure);
    for (int rank = 0; rank < network->machine->ranks; rank++)
        virtual_ring(network->time, network->ends[rank].bell, 0);
}

double sim_network_take_copy_time(struct net *net)
{
    struct endpoint *end = CONTAINER_OF(net, struct endpoint, net);
    const double seconds = end->copy_seconds;
    end->copy_seconds = 0;
    return seconds;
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
        for (int i = 0; i < BUCKETS; i++)
            free_posts(&network->ends[rank].unmatched[i]);
        free_posts(&network->ends[rank].under_way);
        free(network->ends[rank].collective);
    }
    free(network);
}
