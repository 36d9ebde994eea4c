/*
 * Time steps on the modelled GPU: beyond its budget, against the three things that they overlap,
 * and the chart of their speed-up as the flux grows. The model computes nothing to check.
 */
#include "paced/model.h"
#include "support/ours.h"
#include "transport/chart.h"
#include "transport/link.h"
#include "transport/sweeper.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SWEEPS = 3, MULTIPLE = 8, CORES_MULTIPLE = 2, POINTS = 6 };
enum term { UPLOAD, ARITHMETIC, DOWNLOAD, TERMS };

static const char chart_path[] = BENCH_FILES "/transport-speed-up.svg";

static const struct {
    const char *name;
    int gbs;
} links[MAX_CHART_LINES] = {{"PCIe 3", 16}, {"PCIe 5", 50}, {"NVLink", 450}};

/* The model touches no page of the flux, so the host's budget need not be real memory. */
static struct sweeper *start_on_model(struct shield shield, int64_t budget)
{
    char gpu[48], host[48];
    snprintf(gpu, sizeof gpu, "gpu-memory=%" PRId64, budget);
    snprintf(host, sizeof host, "host-memory=%" PRId64,
             2 * shield_angular_bytes(&shield) + (1 << 30));
    sluice_flow *flow = NULL;
    check(sluice_flow_create((const char *const[]){"gpus=1", gpu, host, NULL}, &flow));
    if (sluice_flow_gpus(flow) != 1)
        die("Sluice cannot use the modelled GPU");
    return sweeper_create(flow, shield, SWEEPS);
}

/* It destroys the sweeper. */
static double median_rate(struct sweeper *sweeper, int runs)
{
    struct side side = {.name = "Sluice", sweeper_rate, sweeper};
    measure((struct side *[]){&side}, 1, runs);
    sweeper_destroy(sweeper);
    return median_of(&side);
}

static void trace_line(struct chart *chart, int index, double cores_rate,
                       const struct options *options)
{
    struct chart_line *line = &chart->lines[index];
    snprintf(line->name, sizeof line->name, "%s, %d GB/s", links[index].name, links[index].gbs);
    line->level = links[index].gbs / (double)sizeof(double) / cores_rate;
    model_set_link(links[index].gbs);
    for (int i = 0; i < POINTS; i++) {
        const struct shield shield = shield_streamed(options->size, chart->x[i]);
        struct sweeper *sweeper = start_on_model(shield, shield_budget(options->size));
        line->y[i] = median_rate(sweeper, options->pairs) / cores_rate;
    }
    const double *y = line->y;
    table_note("modelled sweep, %s: speed-up %.2f, %.2f, %.2f, %.2f, %.2f, %.2f; a link that "
               "carries all of the flux allows %.2f",
               line->name, y[0], y[1], y[2], y[3], y[4], y[5], line->level);
}

static void draw_chart(const struct options *options)
{
    sluice_flow *flow = cpu_flow_create();
    const int cores = sluice_flow_threads(flow);
    const double cores_rate =
        median_rate(sweeper_create(flow, shield_streamed(options->size, CORES_MULTIPLE), SWEEPS),
                    options->pairs);

    char subtitle[128], x_label[64];
    snprintf(subtitle, sizeof subtitle,
             "The %d cores sweep %.2f G unknowns a second. Dashed: the limit of a link that "
             "carries all of the flux.",
             cores, cores_rate);
    snprintf(x_label, sizeof x_label, "angular flux / GPU budget of %.4g MiB",
             (double)shield_budget(options->size) / (1 << 20));
    struct chart chart = {.title = "Time steps on a modelled GPU, as the flux outgrows its memory",
                          .subtitle = subtitle,
                          .x_label = x_label,
                          .y_label = "modelled speed-up over all cores",
                          .points = POINTS,
                          .line_count = COUNT_OF(links),
                          .x = {0.5, 1, 2, 4, 8, 16}};
    table_note("modelled sweep: the speed-ups are over %d cores at %.3f " RATE_UNIT
               ", with a flux of 0.5, 1, 2, 4, 8 and 16 times the budget",
               cores, cores_rate);
    for (int i = 0; i < chart.line_count; i++)
        trace_line(&chart, i, cores_rate, options);
    chart_write(&chart, chart_path);
    table_note("modelled sweep: the chart is %s", chart_path);
}

static void compare(const struct options *options)
{
    model_set_link(MODEL_LINK_GBS);
    const struct shield shield = shield_streamed(options->size, MULTIPLE);
    const int64_t flux = shield_angular_bytes(&shield), budget = shield_budget(options->size);
    struct link *link = link_create(SWEEPS * (flux - budget));
    struct sweeper *streamed = start_on_model(shield, budget);
    trace_no_later_flow();
    struct sweeper *resident = start_on_model(shield, 2 * flux);

    struct side terms[TERMS] = {
        {.name = "upload alone", link_time, &(struct link_run){link, true, false}},
        {.name = "arithmetic alone", sweeper_time, resident},
        {.name = "download alone", link_time, &(struct link_run){link, false, true}}};
    struct side ours = {.name = "Sluice, streaming", sweeper_time, streamed};
    measure((struct side *[]){&terms[UPLOAD], &ours, &terms[DOWNLOAD], &terms[ARITHMETIC]},
            TERMS + 1, options->pairs);

    table_row((struct goal){"ms", LOWER, 1.15, options->judged}, &ours, longest_of(terms, TERMS),
              "modelled sweep of %.5g MiB in %.4g MiB", (double)flux / (1 << 20),
              (double)budget / (1 << 20));
    sweeper_note(streamed, "modelled sweep");
    table_note(
        "modelled sweep at %d GB/s: alone, upload %.1f ms, arithmetic %.1f ms, download "
        "%.1f ms; a sweep uploads %.3f of the flux and downloads %.3f, and the least is %.3f",
        MODEL_LINK_GBS, median_of(&terms[UPLOAD]), median_of(&terms[ARITHMETIC]),
        median_of(&terms[DOWNLOAD]), sweeper_traffic(streamed, TO_GPU),
        sweeper_traffic(streamed, FROM_GPU), 1 - 1.0 / MULTIPLE);
    sweeper_destroy(resident);
    sweeper_destroy(streamed);
    link_destroy(link);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {
        "the cells along a side at 8 times the budget, a multiple of 4", 64, 16, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    model_open(0);

    /* The comparison comes last, so that it is the one that a trace keeps. */
    if (strstr("chart", options.only))
        draw_chart(&options);
    if (strstr("overlap", options.only))
        compare(&options);
    table_note("modelled sweeps come from the paced CUDA double, and not from a GPU");
    return 0;
}
