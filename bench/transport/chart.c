#include "transport/chart.h"

#include "support/program.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Pixels: the picture, and the edges of the plot in it. */
enum {
    WIDTH = 760,
    HEIGHT = 440,
    PLOT_LEFT = 70,
    PLOT_RIGHT = 580,
    PLOT_TOP = 70,
    PLOT_BOTTOM = 380
};
enum { LABEL_HEIGHT = 16 };

/* These stay apart for the colour-blind. */
static const char *const colours[MAX_CHART_LINES] = {"#d55e00", "#0072b2", "#009e73"};

struct canvas {
    FILE *out;
    const struct chart *chart;
    int first_tick, last_tick;
};

/* Tick 0 is at 1, and the ticks after it at 2, 5, 10, 20 and so on. */
static double tick_value(int tick)
{
    static const double steps[] = {1, 2, 5};
    const int decade = (int)floor(tick / 3.0);
    return steps[tick - 3 * decade] * pow(10, decade);
}

static void include_value(struct canvas *canvas, double value)
{
    while (tick_value(canvas->first_tick) > value)
        canvas->first_tick--;
    while (tick_value(canvas->last_tick) < value)
        canvas->last_tick++;
}

static double place(double value, double least, double most, int from, int to)
{
    return from + (to - from) * log(value / least) / log(most / least);
}

static double x_of(const struct canvas *canvas, int point)
{
    const struct chart *chart = canvas->chart;
    return place(chart->x[point], chart->x[0], chart->x[chart->points - 1], PLOT_LEFT, PLOT_RIGHT);
}

static double y_of(const struct canvas *canvas, double value)
{
    return place(value, tick_value(canvas->first_tick), tick_value(canvas->last_tick), PLOT_BOTTOM,
                 PLOT_TOP);
}

static void draw_axes(const struct canvas *canvas)
{
    const struct chart *chart = canvas->chart;
    for (int tick = canvas->first_tick; tick <= canvas->last_tick; tick++) {
        const double y = y_of(canvas, tick_value(tick));
        fprintf(canvas->out,
                "<path d='M%d %.1fH%d' stroke='%s'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                PLOT_LEFT, y, PLOT_RIGHT, tick ? "#ddd" : "#888", PLOT_LEFT - 10, y + 4,
                tick_value(tick));
    }
    for (int i = 0; i < chart->points; i++)
        fprintf(canvas->out,
                "<path d='M%.1f %dV%d' stroke='#ddd'/>"
                "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                x_of(canvas, i), PLOT_TOP, PLOT_BOTTOM, x_of(canvas, i), PLOT_BOTTOM + 20,
                chart->x[i]);
    fprintf(canvas->out,
            "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n"
            "<text transform='translate(22 %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
            (PLOT_LEFT + PLOT_RIGHT) / 2, PLOT_BOTTOM + 44, chart->x_label,
            (PLOT_TOP + PLOT_BOTTOM) / 2, chart->y_label);
}

static void draw_line(const struct canvas *canvas, const struct chart_line *line,
                      const char *colour, double label_y)
{
    const int points = canvas->chart->points;
    fprintf(canvas->out, "<path d='M%d %.1fH%d' stroke='%s' stroke-dasharray='5 4'/>\n", PLOT_LEFT,
            y_of(canvas, line->level), PLOT_RIGHT, colour);
    fprintf(canvas->out, "<polyline fill='none' stroke='%s' stroke-width='2.5' points='", colour);
    for (int i = 0; i < points; i++)
        fprintf(canvas->out, "%s%.1f,%.1f", i ? " " : "", x_of(canvas, i),
                y_of(canvas, line->y[i]));
    fputs("'/>\n", canvas->out);
    for (int i = 0; i < points; i++)
        fprintf(canvas->out, "<circle cx='%.1f' cy='%.1f' r='4' fill='%s'/>\n", x_of(canvas, i),
                y_of(canvas, line->y[i]), colour);
    fprintf(canvas->out, "<text x='%d' y='%.1f' fill='%s'>%s: %.1f</text>\n", PLOT_RIGHT + 12,
            label_y + 4, colour, line->name, line->y[points - 1]);
}

/* A label stands at the end of its line, but above that of the line before. */
static void draw(const struct canvas *canvas)
{
    const struct chart *chart = canvas->chart;
    fprintf(canvas->out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='13' fill='#222'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='26' font-size='16' font-weight='bold'>%s</text>\n"
            "<text x='%d' y='48' font-size='12' fill='#555'>%s</text>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT, PLOT_LEFT, chart->title, PLOT_LEFT, chart->subtitle);
    draw_axes(canvas);
    double label_y = HEIGHT;
    for (int i = 0; i < chart->line_count && i < MAX_CHART_LINES; i++) {
        const struct chart_line *line = &chart->lines[i];
        label_y = fmin(label_y - LABEL_HEIGHT, y_of(canvas, line->y[chart->points - 1]));
        draw_line(canvas, line, colours[i], label_y);
    }
    fputs("</svg>\n", canvas->out);
}

void chart_write(const struct chart *chart, const char *path)
{
    struct canvas canvas = {.out = fopen(path, "w"), .chart = chart, .last_tick = 1};
    if (!canvas.out)
        die("cannot write %s: %s", path, strerror(errno));
    for (int i = 0; i < chart->line_count; i++) {
        include_value(&canvas, chart->lines[i].level);
        for (int point = 0; point < chart->points; point++)
            include_value(&canvas, chart->lines[i].y[point]);
    }
    draw(&canvas);
    const bool has_failed = ferror(canvas.out);
    if (fclose(canvas.out) != 0 || has_failed)
        die("cannot write %s: %s", path, strerror(errno));
}
