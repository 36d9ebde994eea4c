/* Pairs of nodes that are slower than the other pairs, and the node that they have in common. */
#include "probe/diagnose.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED_PAIRS = 5 };

static const char port_remedy[] = "Check its cable, its switch port and the rate that its adapter "
                                  "has negotiated, with 'ibstat' or 'ethtool'.";
static const char route_remedy[] = "Check the switches and cables on the route, and whether other "
                                   "jobs were using them.";

static const struct rule {
    const char *test, *quantity;
    double margin; /* wide, since some pairs are more switches apart than others */
} rules[] = {{"pair.bandwidth", "bandwidth", 1.5}, {"pair.latency", "latency", 2.5}};

struct tally {
    int pairs, slow_pairs;
    const struct sample *least_slow;
    bool is_blamed;
};

struct search {
    struct diagnosis *diagnosis;
    json_t *numbers;       /* of the hosts, by name */
    struct tally *tallies; /* one more than the hosts, for a name that is not among them */
    struct sample *samples;
};

static struct tally *tally_of(const struct search *search, const struct sample *sample,
                              const char *end)
{
    return &search->tallies[index_of(search->numbers, text_of(sample->figure, end)) + 1];
}

static size_t collect(const struct search *search, const struct rule *rule)
{
    size_t count = 0;
    size_t i = 0;
    const json_t *figure = NULL;
    json_array_foreach(search->diagnosis->figures, i, figure)
    {
        if (strcmp(text_of(figure, "test"), rule->test) == 0 &&
            strcmp(text_of(figure, "host"), text_of(figure, "peer_host")) != 0)
            count += sample_take(figure, &search->samples[count]);
    }
    return count;
}

static void count_pairs(const struct search *search, size_t count, struct norm norm)
{
    static const char *const ends[] = {"host", "peer_host"};
    for (size_t i = 0; i < 2 * count; i++) {
        const struct sample *sample = &search->samples[i / 2];
        struct tally *tally = tally_of(search, sample, ends[i % 2]);
        tally->pairs++;
        if (sample->best_cost > norm.most_cost && tally->slow_pairs++ == 0)
            tally->least_slow = sample;
    }
}

static void blame_hosts(const struct search *search, const struct rule *rule, struct norm norm)
{
    const json_t *hosts = search->diagnosis->hosts;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        struct tally *tally = &search->tallies[i + 1];
        const char *name = text_of(json_array_get(hosts, i), "name");
        /* Nodes behind a farther switch are still fast with each other; a bad port never is. */
        if (!tally->is_blamed && tally->slow_pairs > 1 &&
            10 * tally->slow_pairs >= 9 * tally->pairs) {
            const struct sample *sample = tally->least_slow;
            tally->is_blamed = true;
            diagnosis_add(search->diagnosis,
                          (struct finding){"slow_link", "warning", name, port_remedy},
                          "The network link of %s is slow: with %d of %d other nodes its %s is %s "
                          "or worse, where most pairs have %s.",
                          name, tally->slow_pairs, tally->pairs, rule->quantity,
                          amount_of(sample, sample->best_cost).text,
                          amount_of(sample, norm.typical_cost).text);
        }
        tally->pairs = tally->slow_pairs = 0;
    }
}

static void blame_pairs(const struct search *search, const struct rule *rule, size_t count,
                        struct norm norm)
{
    size_t found = 0;
    for (size_t i = count; i-- > 0;) {
        const struct sample *sample = &search->samples[i];
        if (sample->best_cost <= norm.most_cost || tally_of(search, sample, "host")->is_blamed ||
            tally_of(search, sample, "peer_host")->is_blamed || ++found > MOST_NAMED_PAIRS)
            continue;
        diagnosis_add(
            search->diagnosis, (struct finding){"slow_link", "warning", NULL, route_remedy},
            "The %s between %s and %s is %s at best, where most pairs have %s.", rule->quantity,
            text_of(sample->figure, "host"), text_of(sample->figure, "peer_host"),
            amount_of(sample, sample->best_cost).text, amount_of(sample, norm.typical_cost).text);
    }
    if (found > MOST_NAMED_PAIRS)
        diagnosis_add(search->diagnosis,
                      (struct finding){"slow_link", "warning", NULL,
                                       "Look for blocks in the heat map of --html: they show the "
                                       "switch that those pairs share."},
                      "In all, %zu of %zu pairs of nodes have a poor %s.", found, count,
                      rule->quantity);
}

void diagnose_slow_links(struct diagnosis *diagnosis)
{
    const size_t hosts = json_array_size(diagnosis->hosts);
    struct search search = {
        diagnosis, json_object(), calloc(hosts + 1, sizeof *search.tallies),
        calloc(json_array_size(diagnosis->figures) + 1, sizeof *search.samples)};
    diagnosis->lacks_memory |= !search.tallies || !search.samples;
    for (size_t i = 0; i < hosts; i++) {
        const char *name = text_of(json_array_get(diagnosis->hosts, i), "name");
        diagnosis->lacks_memory |=
            json_object_set_new(search.numbers, name, json_integer((json_int_t)i)) != 0;
    }
    for (size_t i = 0; search.tallies && search.samples && i < sizeof rules / sizeof *rules; i++) {
        const size_t count = collect(&search, &rules[i]);
        if (count < 2)
            continue;
        const struct norm norm = norm_of(search.samples, count, rules[i].margin);
        count_pairs(&search, count, norm);
        blame_hosts(&search, &rules[i], norm);
        blame_pairs(&search, &rules[i], count, norm);
    }
    json_decref(search.numbers);
    free(search.tallies);
    free(search.samples);
}
