/* A line chart with logarithmic axes, as SVG. */
#ifndef BENCH_TRANSPORT_CHART_H
#define BENCH_TRANSPORT_CHART_H

enum { MAX_CHART_POINTS = 8, MAX_CHART_LINES = 3 };

struct chart_line {
    char name[32];
    double y[MAX_CHART_POINTS];
    double level; /* drawn dashed */
};

/* All values are positive, x ascends, and no text holds markup. */
struct chart {
    const char *title, *subtitle, *x_label, *y_label;
    int points, line_count;
    double x[MAX_CHART_POINTS];
    struct chart_line lines[MAX_CHART_LINES];
};

void chart_write(const struct chart *chart, const char *path);

#endif
