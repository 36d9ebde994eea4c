#include "gpu/streaming.h"

#include "cool.h"
#include "gpu/nvidia.h"
#include "support/ours.h"
#include "support/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The budget is this part of the plate, and so is each piece of a term that is timed alone. */
enum { PARTS = 8 };
enum term { UPLOAD, ARITHMETIC, DOWNLOAD, TERMS };

struct job {
    sluice_flow *flow;
    int64_t n, part_cols;
    double *plate;
    bool has_results;
    CUdeviceptr part;
    CUstream stream;
};

struct term_run {
    const struct job *job;
    enum term term;
};

struct options streaming_options(int argc, char **argv)
{
    static const struct defaults defaults = {"the side of the plate", 32768, 600, 5};
    return options_parse(argc, argv, &defaults);
}

static double run_step(const void *context)
{
    const struct job *job = context;
    const int64_t checked = job->has_results ? job->n * job->n : 0;
    for (int64_t k = 0; k < checked; k++)
        job->plate[k] = (double)k;

    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .rows = job->n, .cols = job->n, .array = job->plate};
    const double start = now();
    sluice_data *plate = NULL;
    check(sluice_matrix_create(job->flow, &spec, &plate));
    cool_step(job->flow, plate);
    sluice_data_destroy(plate);
    check(sluice_wait(job->flow));
    const double seconds = now() - start;

    for (int64_t k = 0; k < checked; k++)
        if (job->plate[k] != COOLED((double)k))
            die("Sluice is wrong: element %" PRId64 " is %.17g", k, job->plate[k]);
    return 1e3 * seconds;
}

static sluice_status cool_part(const struct job *job, int64_t cols)
{
    const sluice_tile tile = {
        .data = (void *)job->part, .rows = job->n, .cols = cols, .ld = job->n};
    return cool_launch(&tile, job->stream);
}

/* Each element once, in a few large and packed pieces. */
static double run_term(const void *context)
{
    const struct term_run *run = context;
    const struct job *job = run->job;
    const double start = now();
    for (int64_t col = 0; col < job->n; col += job->part_cols) {
        const int64_t cols = job->n - col < job->part_cols ? job->n - col : job->part_cols;
        const size_t bytes = (size_t)(job->n * cols) * sizeof(double);
        double *host = job->plate + col * job->n;
        if (run->term == UPLOAD)
            NVIDIA(cuMemcpyHtoDAsync, job->part, host, bytes, job->stream);
        else if (run->term == DOWNLOAD)
            NVIDIA(cuMemcpyDtoHAsync, host, job->part, bytes, job->stream);
        else
            check(cool_part(job, cols));
    }
    NVIDIA(cuStreamSynchronize, job->stream);
    return 1e3 * (now() - start);
}

static double gigabytes_a_run(const struct job *job, sluice_counter counter, int runs)
{
    int64_t bytes = 0;
    check(sluice_flow_count(job->flow, counter, &bytes));
    return 1e-9 * (double)bytes / runs;
}

static void compare(const struct job *job, const struct options *options, const char *label,
                    double target)
{
    const struct term_run runs[TERMS] = {{job, UPLOAD}, {job, ARITHMETIC}, {job, DOWNLOAD}};
    struct side terms[TERMS] = {{.name = "upload alone", run_term, &runs[UPLOAD]},
                                {.name = "arithmetic alone", run_term, &runs[ARITHMETIC]},
                                {.name = "download alone", run_term, &runs[DOWNLOAD]}};
    struct side ours = {.name = "Sluice", .run = run_step, .context = job};
    measure((struct side *[]){&terms[UPLOAD], &ours, &terms[ARITHMETIC], &terms[DOWNLOAD]},
            1 + TERMS, options->pairs);

    double times[TERMS];
    int longest = 0;
    for (int t = 0; t < TERMS; t++) {
        times[t] = summarize(terms[t].figures, terms[t].count).median;
        longest = times[t] > times[longest] ? t : longest;
    }
    table_row((struct goal){"ms", LOWER, target, options->judged}, &ours, &terms[longest],
              "%s n=%" PRId64, label, job->n);
    table_note("%s: alone, upload %.1f ms, arithmetic %.1f ms, download %.1f ms; %.2f GB of data, "
               "%d times the budget; Sluice moves %.2f GB up and %.2f GB down",
               label, times[UPLOAD], times[ARITHMETIC], times[DOWNLOAD],
               1e-9 * pow((double)job->n, 2) * sizeof(double), PARTS,
               gigabytes_a_run(job, SLUICE_BYTES_TO_GPU, 1 + options->pairs),
               gigabytes_a_run(job, SLUICE_BYTES_FROM_GPU, 1 + options->pairs));
}

int streaming_compare(const struct options *options, const char *label, double target,
                      bool has_results)
{
    const int64_t n = options->size;
    struct job job = {.n = n,
                      .part_cols = (n + PARTS - 1) / PARTS,
                      .plate = pinned_create(n * n),
                      .has_results = has_results};
    const size_t budget = (size_t)(n * job.part_cols) * sizeof(double);
    NVIDIA(cuMemAlloc, &job.part, budget);
    NVIDIA(cuStreamCreate, &job.stream, CU_STREAM_NON_BLOCKING);

    /* Unlike Sluice, the CUDA runtime needs a driver as new as the toolkit. */
    const bool can_launch = cool_part(&job, 1) == SLUICE_OK;
    if (can_launch) {
        job.flow = gpu_flow_create((int64_t)budget);
        compare(&job, options, label, target);
        check(sluice_flow_destroy(job.flow));
    } else {
        table_note("%s: unmeasured: %s", label, sluice_error_message());
    }
    NVIDIA(cuStreamDestroy, job.stream);
    NVIDIA(cuMemFree, job.part);
    NVIDIA(cuMemFreeHost, job.plate);
    return can_launch ? 0 : EXIT_UNMEASURED;
}
