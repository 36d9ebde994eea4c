/* The ping-pong figures of `sluice probe` beside NetPIPE's, on two ranks of Open MPI. */
#include "support/child.h"
#include "support/table.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIZES = 4 };
static const int sizes[SIZES] = {1, 4096, 256 << 10, 4 << 20};
static const char two_ranks[] = BENCH_PROGRAMS "/bench_two_ranks";
static const char sluice[] = BENCH_PROGRAMS "/sluice";
static const char netpipe_path[] = BENCH_FILES "/netpipe.out";

/* Microseconds for one byte, and GB/s for the other sizes. */
static void add_figure(struct side *side, int size, double seconds)
{
    if (!isfinite(seconds) || seconds <= 0)
        die("%s gave no time for %d bytes", side->name, size);
    side->figures[side->count++] = size == 1 ? 1e6 * seconds : size / seconds / 1e9;
}

static double best_seconds(const json_t *figures, int size)
{
    const char *wanted = size == 1 ? "mpi.latency.within_node" : "mpi.pingpong.within_node";
    for (size_t i = 0; i < json_array_size(figures); i++) {
        const char *test = "";
        double best = 0;
        int bytes = 1;
        json_unpack(json_array_get(figures, i), "{s:s, s:F, s?i}", "test", &test, "best", &best,
                    "size", &bytes);
        if (strcmp(test, wanted) == 0 && bytes == size)
            return size == 1 ? best : size / best;
    }
    return 0;
}

static void run_probe(struct side sides[], int count, int64_t milliseconds)
{
    char seconds[32];
    snprintf(seconds, sizeof seconds, "--seconds=%g", (double)milliseconds / 1000);
    const char *const command[] = {two_ranks,  sluice,       "probe",   "--only=mpi", seconds,
                                   "--gpus=0", "--output=-", "--quiet", NULL};
    double peak = 0;
    char *text = child_output(command, &peak);
    json_t *profile = json_loads(text, 0, NULL);
    for (int i = 0; i < count; i++)
        add_figure(&sides[i], sizes[i],
                   best_seconds(json_object_get(profile, "figures"), sizes[i]));
    json_decref(profile);
    free(text);
}

/* Its lines give bytes, and then a rate in units of 2^20 bits a second. */
static void run_netpipe(struct side sides[], int count)
{
    for (int i = 0; i < count; i++) {
        char size[16];
        snprintf(size, sizeof size, "%d", sizes[i]);
        const char *const command[] = {
            two_ranks, "sh",         "-c", "NPopenmpi -p 0 -l $0 -u $0 -o \"$1\" 2>&1",
            size,      netpipe_path, NULL};
        child_run(command, "nothing", NULL, 0);
        FILE *file = fopen(netpipe_path, "re");
        char line[256], *rest = NULL;
        if (!file || !fgets(line, sizeof line, file) || strtol(line, &rest, 10) != sizes[i])
            die("NetPIPE did not time %s bytes", size);
        fclose(file);
        unlink(netpipe_path);
        add_figure(&sides[i], sizes[i], 8.0 * sizes[i] / (0x1p20 * strtod(rest, NULL)));
    }
}

/* Too fast is as wrong as too slow, so the target is the nearer bound. */
static void print_row(const struct side *ours, const struct side *peer, int size, bool judged)
{
    double ratios[MAX_PAIRS];
    for (int i = 0; i < ours->count; i++)
        ratios[i] = ours->figures[i] / peer->figures[i];
    const bool is_above = summarize(ratios, ours->count).median > 1;
    const struct goal goal = {size == 1 ? "us" : "GB/s", is_above ? LOWER : HIGHER,
                              is_above ? 1.15 : 0.85, judged};
    table_row(goal, ours, peer, "probe's ping-pong, %d byte%s", size, size == 1 ? "" : "s");
}

static bool has_netpipe(void)
{
    double peak = 0;
    char *text =
        child_output((const char *[]){"sh", "-c", "command -v NPopenmpi || echo", NULL}, &peak);
    const bool is_there = text[0] != '\n';
    free(text);
    return is_there;
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the milliseconds of each probe", 4000, 100, 9};
    const struct options options = options_parse(argc, argv, &defaults);
    if (!has_netpipe()) {
        table_note("probe_netpipe: unmeasured, as NPopenmpi (netpipe-openmpi) is not installed");
        return EXIT_UNMEASURED;
    }
    static struct side ours[SIZES], peers[SIZES];
    for (int i = 0; i < SIZES; i++) {
        snprintf(ours[i].name, sizeof ours[i].name, "sluice probe");
        snprintf(peers[i].name, sizeof peers[i].name, "NetPIPE, its best trial");
    }
    const int count = options.size < 1000 ? 2 : SIZES; /* a short probe sends no long messages */
    for (int run = 0; run < 2 * options.pairs; run++) {
        if (run % 4 == 0 || run % 4 == 3)
            run_probe(ours, count, options.size);
        else
            run_netpipe(peers, count);
    }
    for (int i = 0; i < count; i++)
        print_row(&ours[i], &peers[i], sizes[i], options.judged);
    table_note("probe_netpipe: %d pairs, through shared memory; a ratio must lie within 15%% of 1",
               options.pairs);
    return 0;
}
