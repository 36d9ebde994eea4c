/* What --checkpoint costs `sluice solve`: between its saves, and in them. */
#include "support/child.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char sluice_program[] = BENCH_PROGRAMS "/sluice";
static const char matrix_path[] = BENCH_FILES "/checkpoint.npy";
static const char folder[] = BENCH_FILES "/checkpoint";

/* As <sluice/checkpoint.h> states the default interval. */
static const double DEFAULT_SECONDS = 600, WORK_A_SAVE = 50;

struct run {
    const char *method;
    bool has_checkpoint;
    double interval; /* 0 for the default */
};

struct result {
    double seconds, saves, save_seconds;
};

static sluice_status fill_dominant(void *order, const sluice_tile *tile)
{
    for (int64_t col = 0; col < tile->cols; col++) {
        for (int64_t row = 0; row < tile->rows; row++) {
            const int64_t gap = llabs(tile->first_row + row - tile->first_col - col);
            ((double *)tile->data)[row + col * tile->ld] =
                gap ? 1 / (double)(1 + gap) : (double)*(const int64_t *)order;
        }
    }
    return SLUICE_OK;
}

static void write_matrix(int64_t n)
{
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .rows = n, .cols = n, .fill = fill_dominant, .fill_context = &n};
    sluice_flow *flow = cpu_flow_create();
    sluice_data *A = NULL;
    check(sluice_matrix_create(flow, &spec, &A));
    check(sluice_matrix_save(flow, A, matrix_path, 0));
    check(sluice_flow_destroy(flow));
}

/* The time is that of the whole command. */
static struct result solve(const struct run *run)
{
    char every[64];
    snprintf(every, sizeof every, "--checkpoint-every=%f", run->interval);
    const char *const command[] = {sluice_program,
                                   "solve",
                                   matrix_path,
                                   "--method",
                                   run->method,
                                   "--gpus=0",
                                   "--json",
                                   "--quiet",
                                   run->has_checkpoint ? "--checkpoint" : NULL,
                                   folder,
                                   run->interval > 0 ? every : NULL,
                                   NULL};
    double peak_bytes = 0;
    const double start = now();
    char *text = child_output(command, &peak_bytes);
    struct result result = {.seconds = now() - start};

    json_t *json = json_loads(text, 0, NULL);
    double error = NAN;
    int has_resumed = 0;
    if (json_unpack(json, "{s:F, s?{s:F, s:F, s:b}}", "backward_error", &error, "checkpoint",
                    "saves", &result.saves, "seconds", &result.save_seconds, "resumed",
                    &has_resumed) != 0 ||
        !(error <= 1e-12) || has_resumed)
        die("sluice solve has no right answer, or did not do all the work: %s", text);
    json_decref(json);
    free(text);
    return result;
}

static double run_seconds(const void *run)
{
    return solve(run).seconds;
}

static void compare(const struct options *options, const char *method)
{
    struct side ours = {
        .name = "with --checkpoint", .run = run_seconds, .context = &(struct run){method, true, 0}};
    struct side peer = {
        .name = "Sluice without", .run = run_seconds, .context = &(struct run){method, false, 0}};
    measure((struct side *[]){&ours, &peer}, 2, options->pairs);
    table_row((struct goal){"s", LOWER, 1.05, options->judged}, &ours, &peer,
              "%s n=%" PRId64 ", --checkpoint between saves", method, options->size);

    /* A run of this length never reaches the default interval, so its saves are timed apart. */
    const double plain = summarize(peer.figures, peer.count).median;
    const struct result saving =
        solve(&(struct run){method, true, options->is_quick ? 1e-6 : plain / 4});
    if (!saving.saves)
        die("the run with a short interval did not save");
    const double save = saving.save_seconds / saving.saves;
    const double interval = fmax(DEFAULT_SECONDS, WORK_A_SAVE * save);
    struct side with = {.count = ours.count};
    struct side without = {.name = "Sluice without", .count = ours.count};
    for (int pair = 0; pair < ours.count; pair++) {
        with.figures[pair] = interval * ours.figures[pair] / peer.figures[pair] + save;
        without.figures[pair] = interval;
    }
    table_row((struct goal){"s", LOWER, 1.05, options->judged}, &with, &without,
              "%s n=%" PRId64 ", a default interval and its save", method, options->size);
    table_note("checkpoint: a save of %s takes %.3f s in %s, as a mean of %.0f; the second row "
               "is computed from that and the first",
               method, save, folder, saving.saves);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the matrix", 10000, 800, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    unsetenv("SLUICE_CHECKPOINT");
    unsetenv("SLUICE_CHECKPOINT_EVERY");
    write_matrix(options.size);
    compare(&options, "cholesky");
    compare(&options, "lu");
    unlink(matrix_path);
    rmdir(folder);
    return 0;
}
