/* The page's curves: one chart for the tests of a part that have the same unit. */
#include "probe_page.h"
#include "probe_span.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 520, HEIGHT = 270, LEFT = 92, RIGHT = 490, TOP = 10, BOTTOM = 244 };
enum { MOST_CURVES = 8, FEWEST_POINTS = 3, MOST_TICKS = 6 };

/* Okabe and Ito's colours, which the colour-blind can tell apart, with grey for black. */
static const char *const colours[MOST_CURVES] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                 "#56b4e9", "#d55e00", "#888888", "#b8b000"};

struct chart {
    struct span tests[MOST_CURVES];
    int count;
    const char *unit;
    double least_size, most_size; /* as logarithms to base 2 */
    double low, high;             /* of the values, or of their logarithms to base 10 */
    bool is_logarithmic;
};

static bool is_curve(struct span test)
{
    int points = 0;
    for (struct span size = {0}; next_size(test, &size);)
        points += size.first->size > 0;
    return points >= FEWEST_POINTS && test.first->size > 0;
}

/* 1, 2 or 5 times a power of ten, and at least `least`. */
static double round_step(double least)
{
    const double power = pow(10, floor(log10(least)));
    const double ratio = least / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static void choose_axes(struct chart *chart)
{
    double least = INFINITY;
    double most = 0;
    double lowest_peak = INFINITY;
    chart->least_size = INFINITY;
    for (int i = 0; i < chart->count; i++) {
        double peak = 0;
        for (struct span size = {0}; next_size(chart->tests[i], &size);) {
            const double median = overall_of(size).median;
            chart->least_size = fmin(chart->least_size, log2((double)size.first->size));
            chart->most_size = fmax(chart->most_size, log2((double)size.first->size));
            least = median > 0 ? fmin(least, median) : least;
            peak = fmax(peak, median);
        }
        most = fmax(most, peak);
        lowest_peak = fmin(lowest_peak, peak);
    }
    chart->most_size = fmax(chart->most_size, chart->least_size + 1);
    most = fmin(fmax(most, 1e-30), 1e30);
    least = fmin(fmax(least, 1e-9 * most), most);
    chart->is_logarithmic = less_is_better(chart->unit) || most > 10 * lowest_peak;
    const double step = round_step(1.05 * most / MOST_TICKS);
    chart->low = chart->is_logarithmic ? floor(log10(least)) : 0;
    chart->high = chart->is_logarithmic ? floor(log10(most)) + 1 : ceil(1.05 * most / step) * step;
}

static double x_of(const struct chart *chart, double size)
{
    return LEFT + (RIGHT - LEFT) * (log2(size) - chart->least_size) /
                      (chart->most_size - chart->least_size);
}

static double y_of(const struct chart *chart, double value)
{
    const double share =
        ((chart->is_logarithmic ? log10(value) : value) - chart->low) / (chart->high - chart->low);
    return BOTTOM - (BOTTOM - TOP) * fmin(fmax(share, 0), 1);
}

static void draw_axes(const struct chart *chart, FILE *stream)
{
    const double range = chart->high - chart->low;
    const double step =
        chart->is_logarithmic ? ceil(range / MOST_TICKS) : round_step(0.999 * range / MOST_TICKS);
    for (int i = 0; i * step <= 1.001 * range; i++) {
        const double value = chart->is_logarithmic ? pow(10, chart->high - i * step) : i * step;
        const double y = y_of(chart, value);
        html(stream,
             "<line x1='%d' x2='%d' y1='%g' y2='%g'/><text x='%d' y='%g' text-anchor='end'>%s"
             "</text>\n",
             LEFT, RIGHT, y, y, LEFT - 6, y + 4, quantity_words(value, chart->unit).text);
    }
    const int stride = (int)ceil((chart->most_size - chart->least_size) / (MOST_TICKS - 1));
    for (int power = (int)ceil(chart->least_size); power <= fmin(chart->most_size, 62);
         power += stride) {
        const double x = x_of(chart, ldexp(1, power));
        html(stream,
             "<line x1='%g' x2='%g' y1='%d' y2='%d'/><text x='%g' y='%d' text-anchor='middle'>%s"
             "</text>\n",
             x, x, TOP, BOTTOM, x, BOTTOM + 18, size_words(INT64_C(1) << power, chart->unit).text);
    }
}

static void draw_curve(const struct chart *chart, int index, FILE *stream)
{
    const struct span test = chart->tests[index];
    struct point {
        int64_t size;
        struct overall overall;
    } *points = calloc(test.count, sizeof *points);
    int count = 0;
    for (struct span size = {0}; points && next_size(test, &size);)
        points[count++] = (struct point){size.first->size, overall_of(size)};

    html(stream, "<g fill='%s'><polygon opacity='.15' points='", colours[index]);
    for (int i = 0; i < 2 * count; i++) {
        const struct point *point = &points[i < count ? i : 2 * count - 1 - i];
        html(stream, "%g,%g ", x_of(chart, (double)point->size),
             y_of(chart, i < count ? point->overall.best : point->overall.worst));
    }
    html(stream, "'/>\n<polyline fill='none' stroke='%s' stroke-width='2' points='",
         colours[index]);
    for (int i = 0; i < count; i++)
        html(stream, "%g,%g ", x_of(chart, (double)points[i].size),
             y_of(chart, points[i].overall.median));
    html(stream, "'/>\n");
    for (int i = 0; i < count; i++)
        html(stream, "<circle cx='%g' cy='%g' r='2'><title>%s, %s: %s</title></circle>\n",
             x_of(chart, (double)points[i].size), y_of(chart, points[i].overall.median),
             kind_of(test).label, size_words(points[i].size, chart->unit).text,
             quantity_words(points[i].overall.median, chart->unit).text);
    html(stream, "</g>\n");
    free(points);
}

static void draw_chart(struct chart *chart, FILE *stream)
{
    choose_axes(chart);
    const char *part = kind_of(chart->tests[0]).part;
    html(stream, "<figure><figcaption>%s%s%s by %s</figcaption>\n<svg viewBox='0 0 %d %d'>\n", part,
         *part ? ": " : "", less_is_better(chart->unit) ? "time" : "rate",
         sizes_are_orders(chart->unit) ? "order" : "size", WIDTH, HEIGHT);
    draw_axes(chart, stream);
    for (int i = 0; i < chart->count; i++)
        draw_curve(chart, i, stream);
    html(stream, "</svg>\n");
    for (int i = 0; i < chart->count; i++)
        html(stream, "<span class='key'><i style='background:%s'></i>%s</span>\n", colours[i],
             kind_of(chart->tests[i]).label);
    html(stream, "</figure>\n");
}

void page_curves(const struct profile *profile, FILE *stream)
{
    struct chart chart = {0};
    for (struct span test = {0}; next_test(profile, &test);) {
        if (!is_curve(test))
            continue;
        if (!chart.count) {
            html(stream, "<h2>Curves</h2>\n<p class='dim'>A line is the median. Its band runs from "
                         "the worst trial to the best, of all hosts and GPUs.</p>\n"
                         "<div class='charts'>\n");
        } else if (chart.count == MOST_CURVES || strcmp(chart.unit, test.first->unit) != 0 ||
                   strcmp(kind_of(chart.tests[0]).part, kind_of(test).part) != 0) {
            draw_chart(&chart, stream);
            chart = (struct chart){0};
        }
        chart.unit = test.first->unit;
        chart.tests[chart.count++] = test;
    }
    if (chart.count) {
        draw_chart(&chart, stream);
        html(stream, "</div>\n");
    }
}
