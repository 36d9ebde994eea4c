#include "call.h"

static double real_flops(const struct call *call)
{
    const double n = *call->n;
    const double m = call->m ? *call->m : n;
    const double nrhs = call->nrhs ? *call->nrhs : 0;
    const double order = m < n ? m : n;
    const double lu = order * order * (m + n - order - order / 3);
    switch (call->family) {
    case GEMM:
        return 2 * volume_of(call->shape);
    case SYRK:
    case HERK:
    case TRSM:
        return volume_of(call->shape);
    case POTRS:
    case GETRS:
        return 2 * n * n * nrhs;
    case POTRF:
    case POSV:
    case MIXED_POSV:
        return lu / 2 + 2 * n * n * nrhs;
    case GETRI:
        return 2 * lu;
    case GEQRF:
    case GELS:
        return 2 * lu + (4 * m * n - order * order) * nrhs;
    default:
        return lu + 2 * n * n * nrhs;
    }
}

double call_flops(const struct call *call)
{
    return (is_complex(call->type) ? 4 : 1) * real_flops(call);
}
