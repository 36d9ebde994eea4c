/* The page's map of all nodes, and a drawing of each kind of node. */
#include "print.h"
#include "probe_page.h"
#include "probe_summary.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS_IN_A_BOX = 4, MOST_OPEN_KINDS = 4 };

/* Give each host the worst severity of its findings and verdicts. */
static json_t *marks_of(const struct profile *profile)
{
    json_t *marks = json_object();
    const json_t *findings = json_object_get(profile->json, "findings");
    const json_t *verdicts = json_object_get(json_object_get(profile->json, "expect"), "verdicts");
    for (size_t i = json_array_size(findings); i-- > 0;) /* errors come first */
        json_object_set(marks, text_in(json_array_get(findings, i), "host"),
                        json_object_get(json_array_get(findings, i), "severity"));
    for (size_t i = 0; i < json_array_size(verdicts); i++)
        if (length_in(json_array_get(verdicts, i), "failures"))
            json_object_set_new(marks, text_in(json_array_get(verdicts, i), "host"),
                                json_string("error"));
    return marks;
}

static void print_map(const struct profile *profile, FILE *stream)
{
    json_t *marks = marks_of(profile);
    html(stream, "<p class='dim'>One mark for each node: a circle has a warning of its own, and a "
                 "diamond has failed. Point at one for its name.</p>\n<div class='nodes'>\n");
    for (int i = 0; i < profile->host_count; i++) {
        const char *mark = text_in(marks, host_name(profile, i));
        html(stream, "<i class='%s' title='%s'></i>\n", *mark ? mark : "fine",
             host_name(profile, i));
    }
    html(stream, "</div>\n");
    json_decref(marks);
}

/* The NUMA node of a GPU, or of a rank that keeps to one; else -1. */
static int numa_of(const json_t *member)
{
    const json_t *list = json_object_get(member, "numa");
    return json_array_size(list) == 1 ? (int)json_integer_value(json_array_get(list, 0))
                                      : index_in(member, "numa");
}

static void print_rank(const json_t *rank, FILE *stream)
{
    const json_t *gpus = json_object_get(rank, "gpus");
    html(stream, "<div>rank %d: %d thread%s on CPUs %s", index_in(rank, "rank"),
         index_in(rank, "threads"), plural(index_in(rank, "threads")), text_in(rank, "cpus"));
    for (size_t i = 0; i < json_array_size(gpus); i++)
        html(stream, "%s%d", i ? ", " : ", with GPU ",
             (int)json_integer_value(json_array_get(gpus, i)));
    html(stream, "</div>");
}

/* The ranks and GPUs on a NUMA node, or for -1 those on no single one. */
static void print_members(const json_t *host, int numa, FILE *stream)
{
    const bool takes_all = length_in(host, "numa") <= 1;
    const json_t *ranks = json_object_get(host, "ranks");
    const json_t *gpus = json_object_get(host, "gpus");
    int count = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++)
        if ((takes_all || numa_of(json_array_get(ranks, i)) == numa) &&
            ++count <= MOST_RANKS_IN_A_BOX)
            print_rank(json_array_get(ranks, i), stream);
    if (count > MOST_RANKS_IN_A_BOX)
        html(stream, "<div>and %d more</div>", count - MOST_RANKS_IN_A_BOX);
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const json_t *gpu = json_array_get(gpus, i);
        if (takes_all || numa_of(gpu) == numa)
            html(stream, "<div class='gpu'>GPU %d: %s, %s</div>", index_in(gpu, "index"),
                 text_in(gpu, "name"), bytes_words(number_in(gpu, "bytes")).text);
    }
}

static bool has_unplaced(const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (numa_of(json_array_get(list, i)) < 0)
            return true;
    return false;
}

static void print_boxes(const json_t *host, FILE *stream)
{
    const json_t *nodes = json_object_get(host, "numa");
    html(stream, "<div class='boxes'>");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        html(stream, "<div class='box'><b>NUMA node %d</b> <span class='dim'>CPUs %s, %s</span>",
             index_in(node, "index"), text_in(node, "cpus"),
             bytes_words(number_in(node, "bytes")).text);
        print_members(host, index_in(node, "index"), stream);
        html(stream, "</div>\n");
    }
    if (json_array_size(nodes) != 1 && (has_unplaced(json_object_get(host, "ranks")) ||
                                        has_unplaced(json_object_get(host, "gpus")))) {
        html(stream, "<div class='box'><b>On no single NUMA node</b>");
        print_members(host, -1, stream);
        html(stream, "</div>\n");
    }
    html(stream, "</div>");
}

/* By their traits in words, the names of the hosts that have them. */
static json_t *kinds_of(const struct profile *profile)
{
    json_t *kinds = json_object();
    for (int i = 0; i < profile->host_count; i++) {
        char text[2048] = "";
        size_t length = 0;
        for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
            json_t *words = trait_of(json_array_get(profile->hosts, (size_t)i), trait);
            if (json_string_length(words) && length + json_string_length(words) < sizeof text - 32)
                length += (size_t)sprintf(text + length, "%s%s: %s", length ? " \u00b7 " : "",
                                          trait_names[trait], json_string_value(words));
            json_decref(words);
        }
        if (!json_object_get(kinds, text))
            json_object_set_new(kinds, text, json_array());
        json_array_append_new(json_object_get(kinds, text), json_string(host_name(profile, i)));
    }
    return kinds;
}

void page_topology(const struct profile *profile, FILE *stream)
{
    html(stream, "<h2>Topology</h2>\n");
    if (profile->host_count > 1)
        print_map(profile, stream);
    json_t *kinds = kinds_of(profile);
    int count = 0;
    for (void *at = json_object_iter(kinds); at; at = json_object_iter_next(kinds, at)) {
        json_t *hosts = json_object_iter_value(at);
        const char *first = json_string_value(json_array_get(hosts, 0));
        char *names = names_in_words(hosts, 4);
        if (count++ == MOST_OPEN_KINDS)
            html(stream, "<details><summary>more kinds of nodes</summary>\n");
        html(stream, "<div class='card'><h3>%s</h3><p>%s</p>\n", names ? names : "",
             json_object_iter_key(at));
        if (first)
            print_boxes(
                json_array_get(profile->hosts, (size_t)index_in(profile->host_numbers, first)),
                stream);
        html(stream, "</div>\n");
        free(names);
    }
    if (count > MOST_OPEN_KINDS)
        html(stream, "</details>\n");
    json_decref(kinds);
}
