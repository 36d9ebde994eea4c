#include "support/table.h"

#include <stdarg.h>
#include <stdio.h>

enum column { WORK, OURS, PEER, RATIO, TARGET, VERDICT, PEER_NAME, COLUMNS };

struct line {
    char cells[COLUMNS][80];
};

#define SET_CELL(line, column, ...)                                                                \
    snprintf((line).cells[column], sizeof(line).cells[column], __VA_ARGS__)

static void print_line(const struct line *line)
{
    static const int widths[COLUMNS] = {-40, 15, 15, -22, -7, -3, 0};
    for (int i = 0; i < COLUMNS; i++)
        printf("%*s%s", widths[i], line->cells[i], i + 1 < COLUMNS ? "  " : "\n");
    fflush(stdout);
}

static void print_header_once(void)
{
    static const struct line header = {
        {"work", "ours", "peer", "ratio (least-most)", "target", "met", "the peer"}};
    static bool printed;
    if (!printed)
        print_line(&header);
    printed = true;
}

static struct summary ratio_of_pairs(const struct side *ours, const struct side *peer)
{
    double ratios[MAX_PAIRS];
    for (int i = 0; i < ours->count; i++)
        ratios[i] = ours->figures[i] / peer->figures[i];
    return summarize(ratios, ours->count);
}

static void show_figure(struct line *line, enum column column, const struct side *side,
                        const char *unit)
{
    const double median = summarize(side->figures, side->count).median;
    if (median > 0 && median < 1e-3)
        SET_CELL(*line, column, "%.1e %s", median, unit);
    else
        SET_CELL(*line, column, "%.*f %s", median < 10 ? 3 : 1, median, unit);
}

void table_row(struct goal goal, const struct side *ours, const struct side *peer, const char *work,
               ...)
{
    struct line line = {.cells = {[TARGET] = "-", [VERDICT] = "-"}};
    va_list arguments;
    va_start(arguments, work);
    vsnprintf(line.cells[WORK], sizeof line.cells[WORK], work, arguments);
    va_end(arguments);

    const struct summary ratio = ratio_of_pairs(ours, peer);
    show_figure(&line, OURS, ours, goal.unit);
    show_figure(&line, PEER, peer, goal.unit);
    SET_CELL(line, RATIO, "%.3f (%.3f-%.3f)", ratio.median, ratio.least, ratio.most);
    SET_CELL(line, PEER_NAME, "%s", peer->name);
    if (goal.target > 0) {
        const bool met =
            goal.better == HIGHER ? ratio.median >= goal.target : ratio.median <= goal.target;
        SET_CELL(line, TARGET, "%s %.2f", goal.better == HIGHER ? ">=" : "<=", goal.target);
        if (goal.judged)
            SET_CELL(line, VERDICT, "%s", met ? "yes" : "NO");
    }
    print_header_once();
    print_line(&line);
}

void table_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("# ", stdout);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
    va_end(arguments);
}
