#include "report.h"

#include "element.h"
#include "print.h"

static const struct {
    const char *key, *name;
    const char *suspect; /* of a large backward error */
} methods[] = {
    [0] = {"gemm", "GEMM", "the product may underflow"},
    [SLUICE_CHOLESKY] = {"cholesky", "Cholesky",
                         "A may be only nearly symmetric, or the solution may underflow"},
    [SLUICE_LU] = {"lu", "LU",
                   "the factors may have grown, which '--method qr' avoids, or the solution may "
                   "underflow"},
    [SLUICE_QR] = {"qr", "QR", "the solution may underflow"},
    [SLUICE_LQ] = {"qr", "QR for the least norm", "the solution may underflow"},
};

/* There the residual need not be small, so it shows no error. */
static bool is_least_squares(const struct report *report)
{
    return report->method && report->rows > report->cols;
}

static bool has_logdet(const struct report *report)
{
    return report->method && report->rows == report->cols;
}

const char *report_method_key(const struct report *report)
{
    return methods[report->method].key;
}

const char *report_method_name(const struct report *report)
{
    return methods[report->method].name;
}

const char *report_type_key(const struct report *report)
{
    static const char *const letters[] = {
        [SLUICE_F32] = "s", [SLUICE_F64] = "d", [SLUICE_C64] = "c", [SLUICE_C128] = "z"};
    return letters[report->type];
}

static json_t *as_json(const struct report *report)
{
    const bool is_solve = report->method != 0;
    const struct {
        const char *key;
        bool applies;
        json_t *value;
    } entries[] = {
        {"method", true, json_string(report_method_key(report))},
        {"precision", true, json_string(report->is_mixed ? "mixed" : "full")},
        {"refinements", is_solve, json_integer(report->refinements)},
        {"type", true, json_string(report_type_key(report))},
        {"m", true, json_integer(report->rows)},
        {"n", true, json_integer(is_solve ? report->cols : report->b_cols)},
        {"k", !is_solve, json_integer(report->cols)},
        {"nrhs", is_solve, json_integer(report->b_cols)},
        {"tile", true, json_integer(report->tile)},
        {"overlapped_reading_seconds", report->measurement.reading_seconds > 0,
         json_real(report->measurement.reading_seconds)},
        {"backward_error", !is_least_squares(report),
         number_or_null(report->residual.backward_error)},
        {"residual_norm", is_by_qr(report), number_or_null(report->residual.norm)},
        {"logdet", has_logdet(report), number_or_null(report->logdet)},
        {"condition", is_solve, number_or_null(report->condition.estimate)},
    };
    json_t *object = json_object();
    int failed = 0;
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        if (entries[i].applies)
            failed |= json_object_set(object, entries[i].key, entries[i].value);
        json_decref(entries[i].value);
    }
    if (failed)
        json_decref(object);
    return failed ? NULL : object;
}

static void print_problem(const struct report *report, FILE *stream)
{
    fprintf(stream, "%-16s" SHAPE, report->method ? "system" : "product", report->rows,
            report->cols);
    if (!report->method)
        fprintf(stream, " times " SHAPE, report->cols, report->b_cols);
    fprintf(stream, ", %s%s", precision_name(report->type),
            type_is_complex(report->type) ? " complex" : "");
    if (report->method)
        fprintf(stream, ", %" PRId64 " right-hand side%s", report->b_cols, plural(report->b_cols));
    fprintf(stream, "\n%-16s%s%s, in tiles of %" PRId64 "\n", "method",
            methods[report->method].name, is_least_squares(report) ? " for least squares" : "",
            report->tile);
    if (report->is_mixed)
        fprintf(stream, "%-16smixed, with %d refinement%s\n", "precision", report->refinements,
                plural(report->refinements));
}

static void print_accuracy(const struct report *report, FILE *stream)
{
    const int digits = type_is_single(report->type) ? 7 : 15;
    if (report->is_mixed)
        fprintf(stream, "%-16sabout %.5g, from the single-precision factors\n", "logdet",
                report->logdet);
    else if (has_logdet(report))
        fprintf(stream, "%-16s%.*g\n", "logdet", digits, report->logdet);
    if (!isnan(report->condition.estimate))
        fprintf(stream, "%-16sabout %.1e%s\n", "condition", report->condition.estimate,
                report->condition.effect == CONDITION_FROM_SCALING
                    ? ", mostly from the scales of rows and columns"
                    : "");
    if (is_by_qr(report))
        fprintf(stream, "%-16s%.*g\n", "residual norm", digits, report->residual.norm);
    if (!is_least_squares(report))
        fprintf(stream, "%-16s%.2e\n", "backward error", report->residual.backward_error);
}

static double error_limit(const struct report *report)
{
    return 30 * type_epsilon(report->type) * sqrt((double)greater(report->rows, report->cols));
}

bool report_is_inaccurate(const struct report *report)
{
    return !is_least_squares(report) && report->residual.backward_error > error_limit(report);
}

static void warn_of_doubts(struct session *session, const struct report *report)
{
    const struct residual *residual = &report->residual;
    if (report->condition.effect == CONDITION_RUINOUS)
        session_warn(session,
                     "A is ill-conditioned: its condition number is about %.1e, so it is singular "
                     "in %s precision and X cannot be trusted in any digit",
                     report->condition.estimate, precision_name(report->type));
    if (!isfinite(is_least_squares(report) ? residual->norm : residual->backward_error))
        session_warn(session, "the result could not be checked, because the norms overflow");
    else if (report_is_inaccurate(report))
        session_warn(session,
                     "the backward error is %.1e, but %s precision should stay below %.1e: %s",
                     residual->backward_error, precision_name(report->type), error_limit(report),
                     methods[report->method].suspect);
}

struct usage report_usage(const struct report *report, const sluice_flow *flow)
{
    return (struct usage){.measurement = report->measurement,
                          .flops = report->flops,
                          .network_bound = report->network_bound,
                          .ranks = sluice_flow_ranks(flow),
                          .checkpoint = report->checkpoint};
}

sluice_status report_print(struct session *session, const struct report *report, FILE *stream)
{
    struct usage usage = report_usage(report, session->flow);
    sluice_status status = session_tell_of_spilling(session);
    if (!status)
        status = measure_peaks(session->flow, usage.peaks);
    if (status || !session->speaks)
        return status;

    warn_of_doubts(session, report);
    if (!stream)
        return SLUICE_OK;
    if (session->json)
        return print_object(session, usage_add_to(as_json(report), &usage), stream);
    print_problem(report, stream);
    print_workers(session, stream);
    usage_print(&usage, stream);
    print_accuracy(report, stream);
    return SLUICE_OK;
}
