/* The results of a solve or a product, for people or as JSON. */
#ifndef SLUICE_CLI_REPORT_H
#define SLUICE_CLI_REPORT_H

#include "measurement.h"
#include "residual.h"
#include "session.h"
#include "usage.h"

#include <sluice/factors.h>
#include <stdio.h>

struct condition {
    double estimate; /* NaN if there is none */
    enum {
        CONDITION_HARMLESS,
        CONDITION_FROM_SCALING, /* large, but X does not suffer from it */
        CONDITION_RUINOUS
    } effect;
};

struct report {
    sluice_method method; /* 0 for a product */
    sluice_type type;
    int64_t rows, cols; /* of A */
    int64_t b_cols, tile;
    struct measurement measurement;
    double flops;
    int64_t network_bound; /* 0 if none is known */
    bool is_mixed;         /* the factors were in single precision to the end */
    int refinements;
    double logdet;
    struct condition condition;
    struct residual residual;
    const sluice_checkpoint *checkpoint; /* or NULL */
};

static inline bool is_by_qr(const struct report *report)
{
    return report->method == SLUICE_QR || report->method == SLUICE_LQ;
}

/* Whether the backward error is larger than rounding explains. */
bool report_is_inaccurate(const struct report *report);

const char *report_method_key(const struct report *report);
const char *report_method_name(const struct report *report);
const char *report_type_key(const struct report *report);
/* All but the peaks. */
struct usage report_usage(const struct report *report, const sluice_flow *flow);

/* Collective. A NULL `stream` prints only warnings. */
sluice_status report_print(struct session *session, const struct report *report, FILE *stream);

#endif
