/* Outliers among figures that should be alike, by the median and the median deviation. */
#include "probe/diagnose.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_FOR_A_MEDIAN = 4 };

/* Five standard deviations of normal noise, in median deviations. */
static const double most_deviations = 5 * 1.4826;

static bool is_time(const json_t *figure)
{
    return strcmp(text_of(figure, "unit"), "s") == 0;
}

bool sample_take(const json_t *figure, struct sample *out)
{
    const double best = json_number_value(json_object_get(figure, "best"));
    const double median = json_number_value(json_object_get(figure, "median"));
    if (best <= 0 || median <= 0)
        return false;
    *out = is_time(figure) ? (struct sample){figure, best, median}
                           : (struct sample){figure, 1 / best, 1 / median};
    return true;
}

static int by_median_cost(const void *first, const void *second)
{
    const struct sample *a = first;
    const struct sample *b = second;
    return (a->median_cost > b->median_cost) - (a->median_cost < b->median_cost);
}

/* The median of the ratios to the middle sample, found by walking outwards from it. */
static double median_deviation(const struct sample sorted[], size_t count)
{
    const size_t middle = (count - 1) / 2;
    const double typical = sorted[middle].median_cost;
    size_t low = middle;
    size_t high = middle;
    double deviation = 1;
    for (size_t step = 0; step < middle; step++) {
        const double below = typical / sorted[low - 1].median_cost;
        const double above = sorted[high + 1].median_cost / typical;
        deviation = fmin(below, above);
        if (below < above)
            low--;
        else
            high++;
    }
    return deviation;
}

struct norm norm_of(struct sample samples[], size_t count, double margin)
{
    qsort(samples, count, sizeof *samples, by_median_cost);
    if (count < FEWEST_FOR_A_MEDIAN) /* the noise is unknown, so ask for more */
        return (struct norm){samples[0].median_cost, samples[0].median_cost * margin * margin};
    const double typical = samples[(count - 1) / 2].median_cost;
    const double noise = pow(median_deviation(samples, count), most_deviations);
    return (struct norm){typical, typical * fmax(margin, noise)};
}

struct amount amount_of(const struct sample *sample, double cost)
{
    struct amount amount;
    const char *unit = strcmp(text_of(sample->figure, "unit"), "B/s") == 0 ? "B/s" : "Flop/s";
    const char *prefix = is_time(sample->figure) ? "um" : "MGT";
    double value = is_time(sample->figure) ? 1e6 * cost : 1e-6 / cost;
    for (; value >= 999.5 && prefix[1]; prefix++)
        value /= 1000;
    snprintf(amount.text, sizeof amount.text, value < 100 ? "%.3g %c%s" : "%.0f %c%s", value,
             *prefix, is_time(sample->figure) ? "s" : unit);
    return amount;
}
