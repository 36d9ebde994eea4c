/*
 * Every routine through the LAPACK shim, at its own choice, beside the library beneath it. Start it
 * by `sluice run`.
 */
#include "shims/beneath.h"
#include "shims/calls.h"
#include "shims/forecast.h"
#include "shims/rung.h"
#include "support/openblas.h"
#include "support/random.h"
#include "support/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FORWARDED = 1000, MOST_CALLS_TO_START = 1000 };
enum { LARGEST_QUICKLY_CHECKED = 256, MOST_SLOW_PAIRS = 21 };
enum { STACK_SPREAD = 4096, STACK_SEED = 11 };
enum { BATCH_ELEMENTS = 16384, ELEMENTS_OF_OVERHEAD = 32 }; /* so a batch stays in cache */

/* Calls on separate copies of the input, so that nothing else runs between them. */
struct batch {
    const struct lapack_call *call;
    struct operands *copies;
    int count;
};

static struct batch batch_create(const struct lapack_call *call, int n)
{
    const int count = 1 + (int)(BATCH_ELEMENTS / ((int64_t)n * n + ELEMENTS_OF_OVERHEAD));
    const struct batch batch = {call, allocate(count, sizeof *batch.copies), count};
    for (int i = 0; i < count; i++)
        batch.copies[i] = call_prepare(call, n);
    return batch;
}

static void batch_destroy(const struct batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        operands_destroy(&batch->copies[i]);
    free(batch->copies);
}

struct run {
    const struct batch *batch;
    void *routine;
    bool is_real;
};

/*
 * OpenBLAS's threads share data on the caller's stack, whose place in a cache line moves the time
 * of a small call by 15%. The sides have different depths, so each run draws its own.
 */
static double time_batch(const struct run *run)
{
    static int64_t runs;
    const int depth = (int)(STACK_SPREAD * (random_element(STACK_SEED, runs++, 0) + 0.5));
    volatile char padding[1 + depth];
    padding[0] = 0;
    (void)padding;

    const struct batch *batch = run->batch;
    const double start = now();
    for (int i = 0; i < batch->count; i++)
        batch->call->call(run->routine, &batch->copies[i]);
    return now() - start;
}

static double seconds_a_call(const void *context)
{
    const struct run *run = context;
    const struct batch *batch = run->batch;
    if (run->is_real)
        begin_real_calls();
    for (int i = 0; i < batch->count; i++)
        operands_fill(&batch->copies[i]);
    const double seconds = time_batch(run);
    if (run->is_real)
        end_real_calls();
    char who[64];
    snprintf(who, sizeof who, "the %s %s", run->is_real ? "real" : "shim's", batch->call->name);
    for (int i = 0; i < batch->count; i++)
        call_check(batch->call, &batch->copies[i], who);
    return seconds / batch->count;
}

/* The shim starts Sluice only once the calls that it could have taken would repay that. */
static void call_until_taken(const struct run *run)
{
    if (calls_taken())
        return;
    for (int i = 0; i < MOST_CALLS_TO_START && !calls_taken(); i++)
        seconds_a_call(run);
}

static void measure_size(const struct lapack_call *call, int n, int threshold, int pairs,
                         struct rung *rung)
{
    const bool is_taken = n >= threshold;
    const bool rehearses = is_taken && n > threshold && n > LARGEST_FORWARDED;
    const struct batch full = batch_create(call, n);
    const struct batch small = batch_create(call, rehearses ? threshold : 1);
    void *shim = shim_routine(call->name), *real = real_routine(call->name);
    const struct run ours[] = {{&full, shim, false}, {&small, shim, false}};
    const struct run peer[] = {{&full, real, true}, {&small, real, true}};
    *rung = (struct rung){
        .flops = flops_at(call, n),
        .ours = {"the shim", seconds_a_call, &ours[0], .rehearsal = rehearses ? &ours[1] : NULL,
                 .has_no_threads = !is_taken},
        .peer = {"the library", seconds_a_call, &peer[0], .rehearsal = rehearses ? &peer[1] : NULL,
                 .has_no_threads = !is_taken}};
    snprintf(rung->work, sizeof rung->work, "shim %s%s n=%d", call->name, call->variant, n);
    if (is_taken)
        call_until_taken(&ours[0]);
    rung_measure(rung, n > LARGEST_QUICKLY_CHECKED ? smaller(pairs, MOST_SLOW_PAIRS) : pairs);
    if (rung->is_taken != is_taken)
        die("the shim did not do as its table says with %s at n = %d", call->name, n);
    batch_destroy(&small);
    batch_destroy(&full);
}

static bool is_on_ladder(int n, int threshold, int top)
{
    if (n <= LARGEST_FORWARDED && ((n & (n - 1)) == 0 || n == threshold - 1))
        return true;
    const int thousands = n % LARGEST_FORWARDED ? 0 : n / LARGEST_FORWARDED;
    const bool is_round = n == top || (thousands && (thousands & (thousands - 1)) == 0);
    return n == threshold || (is_round && (n <= LARGEST_FORWARDED || n > threshold));
}

/* The worst size, and the largest that is taken. With --only, every size. */
static void climb(const struct lapack_call *call, const struct options *options)
{
    const int top =
        (int)(call->inputs.type == SLUICE_F64 ? options->size : (options->size + 1) / 2);
    const int threshold = forecast_threshold(call, top);
    const bool prints_all = *options->only;
    struct rung rung = {.flops = 0}, worst = rung;
    for (int n = 1; n <= top; n++) {
        if (!is_on_ladder(n, threshold, top))
            continue;
        measure_size(call, n, threshold, options->pairs, &rung);
        if (n == 1 || rung_excess(&rung) > rung_excess(&worst))
            worst = rung;
        if (prints_all)
            rung_print(&rung, options->judged);
    }
    if (!prints_all)
        rung_print(&worst, options->judged);
    if (!prints_all && rung.is_taken && rung.flops > worst.flops)
        rung_print(&rung, options->judged);
    if (threshold <= top)
        table_note("shim_lapack: %s%s is taken from n = %d", call->name, call->variant, threshold);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the largest order", 8000, 40, 101};
    const struct options options = options_parse(argc, argv, &defaults);
    int count = 0;
    for (int i = 0; i < lapack_call_count; i++) {
        if (strstr(lapack_calls[i].name, options.only)) {
            climb(&lapack_calls[i], &options);
            count++;
        }
    }
    if (!count)
        die("no routine has '%s' in its name", options.only);
    const char *library = openblas_description();
    table_note("shim_lapack: forwarded calls, which run the library's own code, are timed only up "
               "to n = %d; the library is %s",
               LARGEST_FORWARDED, library ? library : "no OpenBLAS");
    return 0;
}
