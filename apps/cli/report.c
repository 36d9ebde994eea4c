#include "report.h"

#include "element.h"
#include "print.h"
#include "usage.h"

#include <float.h>
#include <inttypes.h>

static json_t *as_json(const struct report *report)
{
    static const char *const letters[] = {
        [SLUICE_F32] = "s", [SLUICE_F64] = "d", [SLUICE_C64] = "c", [SLUICE_C128] = "z"};
    return json_pack("{s:s, s:s, s:I, s:I, s:I, s:o, s:o}", "method", "cholesky", "type",
                     letters[report->type], "n", (json_int_t)report->order, "nrhs",
                     (json_int_t)report->right_hand_sides, "tile", (json_int_t)report->tile,
                     "backward_error", number_or_null(report->backward_error), "logdet",
                     number_or_null(report->logdet));
}

static void print_text(const struct session *session, const struct report *report,
                       const struct usage *usage, FILE *stream)
{
    fprintf(stream, "%-16s%" PRId64 " x %" PRId64 ", %s%s, %" PRId64 " right-hand side%s\n",
            "system", report->order, report->order, precision_name(report->type),
            type_is_complex(report->type) ? " complex" : "", report->right_hand_sides,
            plural(report->right_hand_sides));
    fprintf(stream, "%-16sCholesky, in tiles of %" PRId64 "\n", "method", report->tile);
    print_workers(session, stream);
    usage_print(usage, stream);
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
    struct usage usage = {.measurement = report->measurement,
                          .flops = report->flops,
                          .ranks = sluice_flow_ranks(session->flow)};
    sluice_status status = session_tell_of_spilling(session);
    if (!status)
        status = measure_peaks(session->flow, usage.peaks);
    if (status || !session->speaks)
        return status;

    warn_if_inaccurate(session, report);
    if (stream && session->json)
        return print_object(session, usage_add_to(as_json(report), &usage), stream);
    if (stream)
        print_text(session, report, &usage, stream);
    return SLUICE_OK;
}
