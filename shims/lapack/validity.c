#include "validity.h"

#include <string.h>

static bool is_absent_or_among(const char *option, const char *letters)
{
    return !option || (*option && strchr(letters, letter(option)));
}

static const char *transposes_of(const struct call *call)
{
    if (call->family == GELS)
        return is_complex(call->type) ? "NC" : "NT";
    if (call->family == HERK)
        return "NC";
    return call->family == SYRK && is_complex(call->type) ? "NT" : "NTC";
}

static bool has_valid_options(const struct call *call)
{
    return is_absent_or_among(call->side, "LR") && is_absent_or_among(call->uplo, "LU") &&
           is_absent_or_among(call->diag, "NU") && is_absent_or_among(call->trans_b, "NTC") &&
           is_absent_or_among(call->trans, transposes_of(call));
}

static bool is_absent_or_at_least(const int *value, int least)
{
    return !value || *value >= least;
}

/* The rows of each array, as it is stored. */
struct rows {
    int a, b, c_and_x;
};

static struct rows rows_of(const struct call *call)
{
    const int n = *call->n;
    const int m = call->m ? *call->m : n;
    switch (call->family) {
    case GEMM:
        return (struct rows){letter(call->trans) == 'N' ? m : *call->k,
                             letter(call->trans_b) == 'N' ? *call->k : n, m};
    case SYRK:
    case HERK:
        return (struct rows){letter(call->trans) == 'N' ? n : *call->k, 0, n};
    case TRSM:
        return (struct rows){letter(call->side) == 'L' ? m : n, m, 0};
    default:
        return (struct rows){m, larger(m, n), n};
    }
}

int64_t call_least_work(const struct call *call)
{
    if (call->family != GELS)
        return larger(1, *call->n);
    const int order = smaller(*call->m, *call->n);
    return (int64_t)order + larger(1, larger(order, *call->nrhs));
}

bool call_is_valid(const struct call *call)
{
    const struct rows rows = rows_of(call);
    return has_valid_options(call) && *call->n >= 0 && is_absent_or_at_least(call->m, 0) &&
           is_absent_or_at_least(call->k, 0) && is_absent_or_at_least(call->nrhs, 0) &&
           *call->lda >= larger(1, rows.a) && is_absent_or_at_least(call->ldb, larger(1, rows.b)) &&
           is_absent_or_at_least(call->ldc, larger(1, rows.c_and_x)) &&
           is_absent_or_at_least(call->ldx, larger(1, rows.c_and_x)) &&
           (!call->lwork || call_is_query(call) || *call->lwork >= call_least_work(call));
}
