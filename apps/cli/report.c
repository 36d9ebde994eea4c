#include "report.h"

#include "element.h"

#include <float.h>
#include <inttypes.h>

static sluice_status count_bytes(sluice_flow *flow, int64_t bytes[])
{
    static const sluice_counter counters[LINK_COUNT] = {
        [LINK_TO_GPU] = SLUICE_BYTES_TO_GPU,
        [LINK_FROM_GPU] = SLUICE_BYTES_FROM_GPU,
        [LINK_NETWORK] = SLUICE_BYTES_NETWORK,
    };
    sluice_status status = SLUICE_OK;
    for (enum link link = 0; !status && link < LINK_COUNT; link++)
        status = sluice_flow_count(flow, counters[link], &bytes[link]);
    return status;
}

sluice_status measurement_start(sluice_flow *flow, struct measurement *measurement)
{
    sluice_status status = sluice_wait(flow);
    if (!status)
        status = count_bytes(flow, measurement->bytes);
    measurement->seconds = clock_seconds();
    return status;
}

sluice_status measurement_stop(sluice_flow *flow, struct measurement *measurement)
{
    int64_t bytes[LINK_COUNT] = {0};
    sluice_status status = sluice_wait(flow);
    measurement->seconds = clock_seconds() - measurement->seconds;
    if (!status)
        status = count_bytes(flow, bytes);
    for (enum link link = 0; !status && link < LINK_COUNT; link++)
        measurement->bytes[link] = bytes[link] - measurement->bytes[link];
    return status;
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

void report_workers(const struct session *session, FILE *stream)
{
    const int ranks = sluice_flow_ranks(session->flow);
    const int threads = sluice_flow_threads(session->flow);
    const int gpus = sluice_flow_gpus(session->flow);
    fprintf(stream, "%-16s%d rank%s, %s%d thread%s and %d GPU%s\n", "ran on", ranks, plural(ranks),
            ranks == 1 ? "with " : "the first with ", threads, plural(threads), gpus, plural(gpus));
}

sluice_status report_json(const struct session *session, json_t *object, FILE *stream)
{
    json_t *workers =
        json_pack("{s:i, s:i, s:i}", "ranks", sluice_flow_ranks(session->flow), "threads",
                  sluice_flow_threads(session->flow), "gpus", sluice_flow_gpus(session->flow));
    char *text = json_object_update(object, workers) == 0 ? json_dumps(object, 0) : NULL;
    json_decref(workers);
    json_decref(object);
    if (!text)
        return sluice_fail(SLUICE_ENOMEM, "no memory for the results");
    fprintf(stream, "%s\n", text);
    free(text);
    return SLUICE_OK;
}

struct peaks {
    int64_t host, gpu;
};

static double gflops(const struct report *report)
{
    return report->flops > 0 ? 1e-9 * report->flops / report->measurement.seconds : 0;
}

/* JSON has no NaN and no infinity. */
static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *as_json(const struct report *report, struct peaks peaks)
{
    static const char *const letters[] = {
        [SLUICE_F32] = "s", [SLUICE_F64] = "d", [SLUICE_C64] = "c", [SLUICE_C128] = "z"};
    const int64_t *moved = report->measurement.bytes;
    json_t *bytes = json_pack("{s:I, s:I, s:I, s:i, s:i}", "to_gpu", (json_int_t)moved[LINK_TO_GPU],
                              "from_gpu", (json_int_t)moved[LINK_FROM_GPU], "network",
                              (json_int_t)moved[LINK_NETWORK], "from_file", 0, "to_file", 0);
    json_t *peak_bytes =
        json_pack("{s:I, s:I}", "host", (json_int_t)peaks.host, "gpu", (json_int_t)peaks.gpu);
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:o}", "method",
                     "cholesky", "type", letters[report->type], "n", (json_int_t)report->order,
                     "nrhs", (json_int_t)report->right_hand_sides, "tile", (json_int_t)report->tile,
                     "seconds", number(report->measurement.seconds), "gflops",
                     number(gflops(report)), "backward_error", number(report->backward_error),
                     "logdet", number(report->logdet), "bytes", bytes, "peak_bytes", peak_bytes);
}

struct size_text size_text(double bytes)
{
    static const char prefixes[] = "KMGTP";
    const char *prefix = prefixes;
    double value = bytes / 1024;
    for (; value >= 1024 && prefix[1]; prefix++)
        value /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.1f %ciB", value, *prefix);
    return size;
}

static void print_text(const struct session *session, const struct report *report,
                       struct peaks peaks, FILE *stream)
{
    const int64_t *moved = report->measurement.bytes;
    fprintf(stream, "%-16s%" PRId64 " x %" PRId64 ", %s%s, %" PRId64 " right-hand side%s\n",
            "system", report->order, report->order, precision_name(report->type),
            type_is_complex(report->type) ? " complex" : "", report->right_hand_sides,
            plural(report->right_hand_sides));
    fprintf(stream, "%-16sCholesky, in tiles of %" PRId64 "\n", "method", report->tile);
    report_workers(session, stream);
    fprintf(stream, "%-16s%.4f s, %.1f GFlop/s\n", "time", report->measurement.seconds,
            gflops(report));
    fprintf(stream, "%-16s%s%s\n", "host memory", size_text((double)peaks.host).text,
            sluice_flow_ranks(session->flow) > 1 ? " on the fullest rank" : "");
    if (peaks.gpu)
        fprintf(stream, "%-16s%s; %s uploaded, %s downloaded\n", "GPU memory",
                size_text((double)peaks.gpu).text, size_text((double)moved[LINK_TO_GPU]).text,
                size_text((double)moved[LINK_FROM_GPU]).text);
    if (moved[LINK_NETWORK])
        fprintf(stream, "%-16s%s\n", "network", size_text((double)moved[LINK_NETWORK]).text);
    fprintf(stream, "%-16s%.*g\n", "logdet", type_is_single(report->type) ? 7 : 15, report->logdet);
    fprintf(stream, "%-16s%.2e\n", "backward error", report->backward_error);
}

static void warn_if_inaccurate(struct session *session, const struct report *report)
{
    const double epsilon = type_is_single(report->type) ? FLT_EPSILON : DBL_EPSILON;
    const double limit = 30 * epsilon * sqrt((double)report->order);
    if (isnan(report->backward_error))
        session_warn(session, "the solution could not be checked, because the norms overflow");
    else if (report->backward_error > limit)
        session_warn(session,
                     "the backward error is %.1e, but %s precision should stay below %.1e: A may "
                     "be only nearly symmetric, or the solution may underflow",
                     report->backward_error, precision_name(report->type), limit);
}

sluice_status report_print(struct session *session, const struct report *report, FILE *stream)
{
    struct peaks peaks = {0};
    sluice_status status = sluice_flow_count(session->flow, SLUICE_PEAK_HOST_BYTES, &peaks.host);
    if (!status)
        status = sluice_flow_count(session->flow, SLUICE_PEAK_GPU_BYTES, &peaks.gpu);
    if (status || !session->speaks)
        return status;

    session_settle(session);
    warn_if_inaccurate(session, report);
    if (stream && session->json)
        return report_json(session, as_json(report, peaks), stream);
    if (stream)
        print_text(session, report, peaks, stream);
    return SLUICE_OK;
}
