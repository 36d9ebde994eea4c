/* The page's heat maps of pairs. With many nodes, a cell is the slowest of a block of pairs. */
#include "probe_page.h"
#include "probe_span.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CELLS = 64, MOST_LABELS = 16, LONGEST_LABEL = 13, SIDE = 416, MARGIN = 100 };

/* By how many times a pair is slower than the median pair. */
static const struct shade {
    double below;
    const char *colour, *label;
} shades[] = {{0.9, "#8fbfd9", "faster"},         {1.1, "#d5e5ee", "within 10% of the median"},
              {1.25, "#f6cf7a", "to 1.25\u00d7"}, {1.5, "#ef9b4f", "to 1.5\u00d7"},
              {2.5, "#d1492e", "to 2.5\u00d7"},   {INFINITY, "#7a1230", "slower still"}};

enum { SHADE_COUNT = sizeof shades / sizeof *shades };

struct map {
    const struct profile *profile;
    bool is_of_ranks; /* on one node */
    int ends, ends_a_cell, cells;
    double median;
    const struct figure *slowest[MOST_CELLS][MOST_CELLS];
};

static double slowness(const struct map *map, const struct figure *figure)
{
    return less_is_better(figure->unit) ? figure->median / map->median
                                        : map->median / figure->median;
}

static void fill(struct map *map, struct span figures)
{
    for (const struct figure *at = figures.first; at < figures.first + figures.count; at++) {
        const int one = map->is_of_ranks ? at->at[AT_RANK] : at->host;
        const int other = map->is_of_ranks ? at->at[AT_PEER_RANK] : at->peer_host;
        if (one < 0 || other < 0 || one >= map->ends || other >= map->ends)
            continue;
        const int row = one / map->ends_a_cell;
        const int column = other / map->ends_a_cell;
        const struct figure *known = map->slowest[row][column];
        if (!known || slowness(map, at) > slowness(map, known))
            map->slowest[row][column] = map->slowest[column][row] = at;
    }
}

static void draw_label(const struct map *map, int end, FILE *stream)
{
    if (map->is_of_ranks) {
        html(stream, "rank %d</text>\n", end);
        return;
    }
    const char *name = host_name(map->profile, end);
    char label[4 * LONGEST_LABEL + 1];
    int length = 0;
    for (int letters = 0; name[length] && length < (int)sizeof label - 1; length++)
        if ((name[length] & 0xc0) != 0x80 && ++letters > LONGEST_LABEL)
            break;
    snprintf(label, sizeof label, "%.*s", length, name);
    html(stream, "%s%s<title>%s</title></text>\n", label, name[length] ? "\u2026" : "", name);
}

static void draw_labels(const struct map *map, FILE *stream)
{
    for (int i = 0; i < map->cells; i += (map->cells + MOST_LABELS - 1) / MOST_LABELS) {
        const double middle = SIDE * (i + 0.5) / map->cells + 4;
        html(stream, "<text x='%d' y='%g' text-anchor='end'>", MARGIN - 4, middle);
        draw_label(map, i * map->ends_a_cell, stream);
        html(stream, "<text transform='translate(%g %d) rotate(-90)' text-anchor='end'>",
             MARGIN + middle, SIDE + 4);
        draw_label(map, i * map->ends_a_cell, stream);
    }
}

static void draw_cells(const struct map *map, FILE *stream)
{
    html(stream, "<g transform='translate(%d 0) scale(%g)' shape-rendering='crispEdges'>\n", MARGIN,
         (double)SIDE / map->cells);
    for (int i = 0; i < map->cells * map->cells; i++) {
        const struct figure *figure = map->slowest[i / map->cells][i % map->cells];
        if (!figure)
            continue;
        int shade = 0;
        while (shade < SHADE_COUNT - 1 && slowness(map, figure) >= shades[shade].below)
            shade++;
        html(stream,
             "<rect x='%d' y='%d' width='1' height='1' fill='%s'><title>%s: %s</title></rect>\n",
             i % map->cells, i / map->cells, shades[shade].colour,
             subject_words(map->profile, figure).text,
             quantity_words(figure->median, figure->unit).text);
    }
    html(stream, "</g>\n");
}

static void draw_map(struct map *map, struct span figures, FILE *stream)
{
    const struct overall overall = overall_of(figures);
    const char *unit = figures.first->unit;
    map->median = overall.median;
    fill(map, figures);
    html(stream,
         "<figure><figcaption>%s: the median is %s</figcaption>\n<p>The slowest is %s: %s.</p>\n"
         "<svg viewBox='0 0 %d %d'>\n",
         kind_of(figures).label, quantity_words(overall.median, unit).text,
         subject_words(map->profile, overall.slowest).text,
         quantity_words(overall.slowest->median, unit).text, SIDE + MARGIN, SIDE + MARGIN);
    draw_cells(map, stream);
    draw_labels(map, stream);
    html(stream, "</svg></figure>\n");
}

void page_pairs(const struct profile *profile, FILE *stream)
{
    const struct span tests[] = {test_named(profile, "pair.bandwidth"),
                                 test_named(profile, "pair.latency")};
    const bool is_of_ranks = profile->host_count == 1;
    const int ends = is_of_ranks ? index_in(profile->json, "ranks") : profile->host_count;
    if (ends < 2 || (!tests[0].count && !tests[1].count))
        return;
    const int ends_a_cell = (ends + MOST_CELLS - 1) / MOST_CELLS;
    html(stream, "<h2>Pairs of %s</h2>\n<p class='dim'>", is_of_ranks ? "ranks" : "nodes");
    if (ends_a_cell > 1)
        html(stream, "A cell is the slowest of %d \u00d7 %d pairs. ", ends_a_cell, ends_a_cell);
    html(stream, "Point at a cell for its pair. A cross is a slow node, and a block a slow "
                 "switch.</p>\n<p>");
    for (int i = 0; i < SHADE_COUNT; i++)
        html(stream, "<span class='key'><i style='background:%s'></i>%s</span>\n", shades[i].colour,
             shades[i].label);
    html(stream, "</p><div class='charts'>\n");
    for (int i = 0; i < 2; i++) {
        struct map map = {.profile = profile,
                          .is_of_ranks = is_of_ranks,
                          .ends = ends,
                          .ends_a_cell = ends_a_cell,
                          .cells = (ends + ends_a_cell - 1) / ends_a_cell};
        if (tests[i].count)
            draw_map(&map, headline(tests[i], tests[i]), stream);
    }
    html(stream, "</div>\n");
}
