/* The part "pairs": every pair of nodes, or on one node every pair of ranks, in parallel rounds. */
#include "probe/pairs.h"

#include "base/status.h"
#include "flow/services.h"
#include "probe/link.h"
#include "probe/trials.h"

#include <math.h>
#include <stdlib.h>

enum { SLOWEST_KEPT = 8, MOST_FOR_LONG_MESSAGES = 64 };
static const double LEAST_SECONDS_A_ROUND = 500e-6, MOST_SECONDS_A_ROUND = 0.5;

/* Members whose numbers add up to the round meet, and one who would meet itself gets the last. */
int pairs_partner(int count, int round, int member)
{
    const int rounds = pairs_rounds(count);
    if (member == rounds)
        return (round + round % 2 * rounds) / 2;
    const int partner = (round + rounds - member) % rounds;
    return partner == member && rounds < count ? rounds : partner;
}

static double cost_of(const struct pair_result *result, bool by_latency)
{
    return by_latency ? result->latency.best : 1 / result->bandwidth.best;
}

void pairs_choose(struct pair_result results[], int count)
{
    const int sample = count <= MOST_PAIRS_KEPT ? count : MOST_PAIRS_KEPT - 2 * SLOWEST_KEPT;
    for (int64_t i = 0; i < sample; i++)
        results[i * count / sample].is_chosen = true;
    for (int pick = 0; pick < 2 * SLOWEST_KEPT; pick++) {
        struct pair_result *slowest = NULL;
        for (struct pair_result *result = results; result < results + count; result++)
            if (!result->is_chosen &&
                (!slowest || cost_of(result, pick % 2) > cost_of(slowest, pick % 2)))
                slowest = result;
        if (slowest)
            slowest->is_chosen = true;
    }
}

/* It depends on nothing else, so that two runs on one machine can be compared. */
static int64_t message_bytes(const struct party *party)
{
    return party->count <= MOST_FOR_LONG_MESSAGES ? MIB : 256 * KIB;
}

static int run_rounds(struct team *team, const struct party *party, struct pair_result results[])
{
    const int rounds = pairs_rounds(party->count);
    const double end = seconds_now() + team->probe->seconds;
    int kept = 0;
    party_greet(team, party);
    for (int round = 0; round < rounds && !team->status; round++) {
        party_meet(team, party); /* so that nobody waits for a partner that another holds up */
        const int partner = pairs_partner(party->count, round, party->index);
        if (partner == party->index)
            continue;
        struct pair_result result = {.peer = party_rank(party, partner)};
        const double share = (end - seconds_now()) / (rounds - round);
        double seconds[2] = {fmax(LEAST_SECONDS_A_ROUND, fmin(share, MOST_SECONDS_A_ROUND))};
        team_agree(team, result.peer, seconds);

        struct drill drill = {.kind = &ping_pong, .team = team, .peer = result.peer};
        team->test = "pair.latency";
        result.latency = link_latency(drill, 0.3 * seconds[0]);
        team->test = "pair.bandwidth";
        drill.bytes = message_bytes(party);
        result.bandwidth =
            spread_as_rate(drill_time(&drill, 0.7 * seconds[0]), bytes_both_ways(&drill));
        if (pairs_keeps(party->index, partner))
            results[kept++] = result;
    }
    return kept;
}

static void measure(struct team *team, const struct party *party, struct pair_result results[])
{
    const int kept = run_rounds(team, party, results);
    pairs_choose(results, kept);
    for (const struct pair_result *result = results; result < results + kept; result++) {
        if (!result->is_chosen)
            continue;
        team->test = "pair.latency";
        probe_record(team->probe, team_subject(team, result->peer, 0), SECONDS, result->latency);
        team->test = "pair.bandwidth";
        probe_record(team->probe, team_subject(team, result->peer, message_bytes(party)),
                     BYTES_A_SECOND, result->bandwidth);
    }
    if (team->rank == 0 && kept > MOST_PAIRS_KEPT)
        probe_skip(team->probe, "pairs",
                   "all were measured, but the profile keeps %d for each node: its slowest, and a "
                   "sample of the others",
                   MOST_PAIRS_KEPT);
}

sluice_status probe_pairs(struct probe *probe)
{
    const int ranks = sluice_flow_ranks(probe->flow);
    if (ranks == 1) {
        probe_skip(probe, "pairs", "there is one rank: start two or more, with mpirun or srun");
        return SLUICE_OK;
    }
    struct pair_result *results = calloc((size_t)ranks / 2 + 1, sizeof *results);
    sluice_status status = flow_agree(probe->flow, results ? SLUICE_OK : fail_memory("the pairs"));
    struct team *team = probe->team;
    if (results && !status) {
        struct party party = {NULL, ranks, team->rank};
        if (team->nodes > 1)
            party = (struct party){team->leaders, team->nodes, (int)team->node_of[team->rank]};
        if (party_rank(&party, party.index) == team->rank)
            measure(team, &party, results);
        status = team->status;
    }
    free(results);
    return status;
}
