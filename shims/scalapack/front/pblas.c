/* The routines of PBLAS. With alpha = 0 there is nothing to multiply, so those are forwarded. */
#include "front/entry.h"

#define GEMM_PARAMETERS                                                                            \
    (const char *transa, const char *transb, const int *m, const int *n, const int *k,             \
     const void *alpha, MATRIX(a), MATRIX(b), const void *beta, MATRIX(c))
#define GEMM_ARGUMENTS (transa, transb, m, n, k, alpha, PASS(a), PASS(b), beta, PASS(c))

static bool gemm WITH_ENTRY(GEMM_PARAMETERS)
{
    struct request request;
    struct call *call = &request.call;
    if (!entry_request(entry, (struct extents){*m, *n, *k}, desca, &request))
        return false;
    call->op_a = request_op(&request, transa);
    call->op_b = request_op(&request, transb);
    call->alpha = element_value(call->type, alpha);
    call->beta = element_value(call->type, beta);
    call->A = request_operand(&request, GATHER(a), call->op_a, *m, *k);
    call->B = request_operand(&request, GATHER(b), call->op_b, *k, *n);
    call->C = request_operand(&request, GATHER(c), SLUICE_AS_IS, *m, *n);
    request_require(&request, !is_zero(call->alpha));
    request_require_apart(&request, &call->C, &call->A);
    request_require_apart(&request, &call->C, &call->B);
    return offer(&request, &entry->tally);
}

EXPORT_ALL(gemm, GEMM, gemm, GEMM_PARAMETERS, GEMM_ARGUMENTS, *m | *n | *k)

#define RANK_K_PARAMETERS                                                                          \
    (const char *uplo, const char *trans, const int *n, const int *k, const void *alpha,           \
     MATRIX(a), const void *beta, MATRIX(c))
#define RANK_K_ARGUMENTS (uplo, trans, n, k, alpha, PASS(a), beta, PASS(c))

static bool rank_k WITH_ENTRY(RANK_K_PARAMETERS)
{
    struct request request;
    struct call *call = &request.call;
    if (!entry_request(entry, (struct extents){*n, *n, *k}, desca, &request))
        return false;
    const bool is_hermitian = call->routine == HERK;
    const sluice_type real = is_single(call->type) ? SLUICE_F32 : SLUICE_F64;
    call->part = request_part(&request, uplo);
    call->op_a = request_op(&request, trans);
    call->alpha = element_value(is_hermitian ? real : call->type, alpha);
    call->beta = element_value(is_hermitian ? real : call->type, beta);
    call->A = request_operand(&request, GATHER(a), call->op_a, *n, *k);
    call->C = request_operand(&request, GATHER(c), SLUICE_AS_IS, *n, *n);
    request_require(&request, call->op_a != (is_hermitian ? SLUICE_TRANSPOSE : SLUICE_ADJOINT));
    request_require(&request, !is_zero(call->alpha));
    request_require_apart(&request, &call->C, &call->A);
    return offer(&request, &entry->tally);
}

EXPORT_ALL(syrk, SYRK, rank_k, RANK_K_PARAMETERS, RANK_K_ARGUMENTS, *n | *k)
EXPORT_COMPLEX(herk, HERK, rank_k, RANK_K_PARAMETERS, RANK_K_ARGUMENTS, *n | *k)

#define TRSM_PARAMETERS                                                                            \
    (const char *side, const char *uplo, const char *trans, const char *diag, const int *m,        \
     const int *n, const void *alpha, MATRIX(a), MATRIX(b))
#define TRSM_ARGUMENTS (side, uplo, trans, diag, m, n, alpha, PASS(a), PASS(b))

static bool trsm WITH_ENTRY(TRSM_PARAMETERS)
{
    struct request request;
    struct call *call = &request.call;
    const int order = *side == 'L' || *side == 'l' ? *m : *n;
    if (!entry_request(entry, (struct extents){*m, *n, order}, desca, &request))
        return false;
    call->side = request_letter(&request, side, "LR");
    call->part = request_part(&request, uplo);
    call->op_a = request_op(&request, trans);
    call->diagonal = request_letter(&request, diag, "NU");
    call->alpha = element_value(call->type, alpha);
    call->A = request_operand(&request, GATHER(a), SLUICE_AS_IS, order, order);
    call->B = request_operand(&request, GATHER(b), SLUICE_AS_IS, *m, *n);
    request_require(&request, !is_zero(call->alpha));
    request_require_apart(&request, &call->B, &call->A);
    return offer(&request, &entry->tally);
}

EXPORT_ALL(trsm, TRSM, trsm, TRSM_PARAMETERS, TRSM_ARGUMENTS, *m | *n)
