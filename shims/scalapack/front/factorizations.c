/* Cholesky, LU and QR, and the solves with them. */
#include "front/entry.h"

#include <string.h>

static bool offer_with_info(struct request *request, struct entry *entry, int *info)
{
    const bool is_taken = offer(request, &entry->tally);
    if (is_taken)
        *info = request->call.info;
    return is_taken;
}

/* A routine that also factors is worth taking for a single right-hand side. */
static struct extents extents_of_system(const struct entry *entry, int n, int nrhs)
{
    const bool factors = entry->routine == POSV || entry->routine == GESV;
    return (struct extents){n, n, factors && nrhs > 0 && nrhs < n ? n : nrhs};
}

static void read_system(struct request *request, int n, int nrhs, struct matrix_arguments a,
                        struct matrix_arguments b)
{
    struct call *call = &request->call;
    call->A = request_operand(request, a, SLUICE_AS_IS, n, n);
    call->B = request_operand(request, b, SLUICE_AS_IS, n, nrhs);
    request_require_aligned(request);
    request_require_apart(request, &call->B, &call->A);
}

#define POTRF_PARAMETERS (const char *uplo, const int *n, MATRIX(a), int *info)
#define POTRF_ARGUMENTS (uplo, n, PASS(a), info)

static bool potrf WITH_ENTRY(POTRF_PARAMETERS)
{
    struct request request;
    if (!entry_request(entry, (struct extents){*n, *n, *n}, desca, &request))
        return false;
    request.call.part = request_part(&request, uplo);
    request.call.A = request_operand(&request, GATHER(a), SLUICE_AS_IS, *n, *n);
    request_require_aligned(&request);
    return offer_with_info(&request, entry, info);
}

EXPORT_ALL(potrf, POTRF, potrf, POTRF_PARAMETERS, POTRF_ARGUMENTS, *n)

#define POSV_PARAMETERS                                                                            \
    (const char *uplo, const int *n, const int *nrhs, MATRIX(a), MATRIX(b), int *info)
#define POSV_ARGUMENTS (uplo, n, nrhs, PASS(a), PASS(b), info)

static bool potrs_or_posv WITH_ENTRY(POSV_PARAMETERS)
{
    struct request request;
    if (!entry_request(entry, extents_of_system(entry, *n, *nrhs), desca, &request))
        return false;
    request.call.part = request_part(&request, uplo);
    read_system(&request, *n, *nrhs, GATHER(a), GATHER(b));
    return offer_with_info(&request, entry, info);
}

EXPORT_ALL(potrs, POTRS, potrs_or_posv, POSV_PARAMETERS, POSV_ARGUMENTS, *n | *nrhs)
EXPORT_ALL(posv, POSV, potrs_or_posv, POSV_PARAMETERS, POSV_ARGUMENTS, *n | *nrhs)

#define GETRF_PARAMETERS (const int *m, const int *n, MATRIX(a), int *ipiv, int *info)
#define GETRF_ARGUMENTS (m, n, PASS(a), ipiv, info)

static bool getrf WITH_ENTRY(GETRF_PARAMETERS)
{
    struct request request;
    if (!entry_request(entry, (struct extents){*m, *n, *m < *n ? *m : *n}, desca, &request))
        return false;
    request.call.A = request_operand(&request, GATHER(a), SLUICE_AS_IS, *m, *n);
    request.call.pivots = ipiv;
    request_require_aligned(&request);
    return offer_with_info(&request, entry, info);
}

EXPORT_ALL(getrf, GETRF, getrf, GETRF_PARAMETERS, GETRF_ARGUMENTS, *m | *n)

#define GETRS_PARAMETERS                                                                           \
    (const char *trans, const int *n, const int *nrhs, MATRIX(a), int *ipiv, MATRIX(b), int *info)
#define GETRS_ARGUMENTS (trans, n, nrhs, PASS(a), ipiv, PASS(b), info)

static bool getrs WITH_ENTRY(GETRS_PARAMETERS)
{
    struct request request;
    if (!entry_request(entry, extents_of_system(entry, *n, *nrhs), desca, &request))
        return false;
    request.call.op_a = request_op(&request, trans);
    request.call.pivots = ipiv;
    read_system(&request, *n, *nrhs, GATHER(a), GATHER(b));
    return offer_with_info(&request, entry, info);
}

EXPORT_ALL(getrs, GETRS, getrs, GETRS_PARAMETERS, GETRS_ARGUMENTS, *n | *nrhs)

#define GESV_PARAMETERS (const int *n, const int *nrhs, MATRIX(a), int *ipiv, MATRIX(b), int *info)
#define GESV_ARGUMENTS (n, nrhs, PASS(a), ipiv, PASS(b), info)

static bool gesv WITH_ENTRY(GESV_PARAMETERS)
{
    return getrs(entry, "N", n, nrhs, PASS(a), ipiv, PASS(b), info);
}

EXPORT_ALL(gesv, GESV, gesv, GESV_PARAMETERS, GESV_ARGUMENTS, *n | *nrhs)

#define GEQRF_PARAMETERS                                                                           \
    (const int *m, const int *n, MATRIX(a), void *tau, void *work, const int *lwork, int *info)
#define GEQRF_ARGUMENTS (m, n, PASS(a), tau, work, lwork, info)

/* From 2^24 on, single precision may have rounded the size down. */
static void put_workspace(sluice_type type, void *work, double elements)
{
    memset(work, 0, (size_t)element_bytes(type));
    if (is_single(type))
        *(float *)work = (float)(elements < 0x1p24 ? elements : elements * (1 + 0x1p-23));
    else
        *(double *)work = elements;
}

static bool geqrf WITH_ENTRY(GEQRF_PARAMETERS)
{
    enum { QUERY = -1 };
    if (*lwork == QUERY) {
        CALL_REAL(entry, GEQRF_PARAMETERS, GEQRF_ARGUMENTS);
        if (*info == 0)
            put_workspace(entry->type, work, element_value(entry->type, work).re);
        return true;
    }

    struct request request;
    if (!entry_request(entry, (struct extents){*m, *n, *m < *n ? *m : *n}, desca, &request))
        return false;
    request.call.A = request_operand(&request, GATHER(a), SLUICE_AS_IS, *m, *n);
    request.call.tau = tau;
    const int64_t least = request_qr_workspace(&request);
    request_require(&request, *lwork >= least);
    if (!offer_with_info(&request, entry, info))
        return false;
    put_workspace(entry->type, work, (double)least);
    return true;
}

EXPORT_ALL(geqrf, GEQRF, geqrf, GEQRF_PARAMETERS, GEQRF_ARGUMENTS, *lwork < 0 ? -1 : *m | *n)
