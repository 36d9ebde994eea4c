/* Cores beside GPUs of several speeds, planned. Virtual time never varies, so each plan is made
 * once. */
#include "outcome.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CORES = 32, GPUS = 2, ORDER = 131072 };
static const double CORE_GFLOPS = 40;
static const double LEAST_SHARE_OF_SUM = 0.85;

static char path[] = BENCH_PROGRAMS "/hybrid-XXXXXX";

static void remove_profile(void)
{
    unlink(path);
}

static void write_profile(int times_the_cores)
{
    FILE *file = fopen(path, "we");
    if (!file ||
        fprintf(file,
                "{\"sluice_profile\": 1, \"machine\": {"
                "\"cores\": {\"count\": %d, \"bytes\": 1e12, \"gemm\": %g},"
                "\"gpus\": {\"count\": %d, \"bytes\": 80e9, \"gemm\": %g},"
                "\"links\": {\"to_gpu\": {\"latency\": 1e-5, \"bandwidth\": 50e9}}}}",
                CORES, 1e9 * CORE_GFLOPS, GPUS,
                1e9 * CORE_GFLOPS * CORES * times_the_cores / GPUS) < 0 ||
        fclose(file) != 0)
        die("cannot write %s", path);
}

static double planned_gflops(const char *method, int64_t n, bool is_hybrid)
{
    setenv("SLUICE_HYBRID", is_hybrid ? "1" : "0", 1);
    return outcome_of(NULL, path, "plan %s -n %" PRId64, method, n).gflops;
}

static void row(struct goal goal, double ours, struct side peer, const char *method, int64_t n,
                int times)
{
    peer.count = 1;
    table_row(goal, &(struct side){.figures = {ours}, .count = 1}, &peer,
              "hybrid %s n=%" PRId64 ", GPUs %dx", method, n, times);
}

static void compare(const char *method, int times, const struct options *options)
{
    const bool has_target = strcmp(method, "cholesky") == 0;
    const struct goal of_sum = {"GFlop/s", HIGHER, has_target ? LEAST_SHARE_OF_SUM : 0,
                                options->judged};
    const struct goal no_slower = {"GFlop/s", HIGHER, has_target, options->judged};
    for (int64_t n = options->size; n >= options->size / (has_target ? 16 : 1) && n; n /= 4) {
        const double hybrid = planned_gflops(method, n, true);
        if (n == options->size)
            row(of_sum, hybrid,
                (struct side){"the sum of the GEMM rates",
                              .figures = {CORE_GFLOPS * CORES * (times + 1)}},
                method, n, times);
        row(no_slower, hybrid,
            (struct side){"the GPUs alone", .figures = {planned_gflops(method, n, false)}}, method,
            n, times);
    }
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the largest order", ORDER, 4096, 1};
    static const char *const methods[] = {"cholesky", "lu", "qr", "gemm"};
    const struct options options = options_parse(argc, argv, &defaults);
    if (close(mkstemp(path)) != 0)
        die("cannot create %s", path);
    atexit(remove_profile);
    for (int i = 0; i < COUNT_OF(methods); i++) {
        for (int times = 1; times <= 100 && strstr(methods[i], options.only); times *= 10) {
            write_profile(times);
            compare(methods[i], times, &options);
        }
    }
    table_note("plan_hybrid: modelled, on %d cores of %g GFlop/s and %d GPUs that together are 1, "
               "10 or 100 times as fast; --only takes cholesky, lu, qr or gemm",
               CORES, CORE_GFLOPS, GPUS);
    return 0;
}
