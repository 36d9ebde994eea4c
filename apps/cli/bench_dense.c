/* sluice bench cholesky, lu, qr and gemm */
#include "command.h"
#include "generated.h"
#include "load.h"
#include "product.h"
#include "system.h"

static sluice_status prepare(const struct arguments *arguments, struct request *request)
{
    const sluice_status status = command_take_matrix(arguments, request);
    return status ? status : command_take_repeat(arguments, request);
}

static sluice_status time_and_solve(struct session *session, struct system *system, int64_t repeat)
{
    system->report.flops = system_flops(system, 0);
    for (int64_t i = 0; i < repeat; i++) {
        struct measurement measurement = {0};
        const sluice_status status = system_time_factorization(session, system, &measurement);
        if (status)
            return status;
        measurement_keep_best(&system->report.measurement, &measurement, i);
    }
    session_phase(session, "Solving", 0);
    load_matrix(session->flow, &system->b, system->right);
    return session_wait(
        session, sluice_solve(system->factors, SLUICE_AS_IS, system->right, system->solution));
}

static sluice_status run_factorization(struct session *session, const struct request *request,
                                       sluice_method method)
{
    /* QR's work does not depend on the values, and a large random matrix is singular in single. */
    int64_t order = request->order;
    struct system system = {.a = method == SLUICE_LU ? generated_hollow(&order, request->type)
                                                     : generated_dominant(&order, request->type),
                            .b = source_ones(order, request->type)};
    sluice_status status = system_create(session, &system, method);
    if (!status)
        status = time_and_solve(session, &system, request->repeat);
    if (!status)
        status = system_take_logdet(&system);
    if (!status)
        status = system_check(session, &system);
    if (!status)
        status = report_print(session, &system.report, stdout);
    return system_destroy(session, &system, status);
}

static sluice_status run_cholesky(struct session *session, const struct request *request)
{
    return run_factorization(session, request, SLUICE_CHOLESKY);
}

static sluice_status run_lu(struct session *session, const struct request *request)
{
    return run_factorization(session, request, SLUICE_LU);
}

static sluice_status run_qr(struct session *session, const struct request *request)
{
    return run_factorization(session, request, SLUICE_QR);
}

static sluice_status run_gemm(struct session *session, const struct request *request)
{
    int64_t order = request->order;
    const struct source operand = generated_hollow(&order, request->type);
    struct product product = {.a = operand, .b = operand};
    sluice_status status = product_create(session, &product);
    for (int64_t i = 0; !status && i < request->repeat; i++) {
        struct measurement measurement = {0};
        status = product_compute(session, &product, &measurement);
        measurement_keep_best(&product.report.measurement, &measurement, i);
    }
    if (!status)
        status = product_check(session, &product);
    if (!status)
        status = report_print(session, &product.report, stdout);
    return product_destroy(session, &product, status);
}

#define OPTIONS (OPTION_BIT(OPTION_ORDER) | OPTION_BIT(OPTION_TYPE) | OPTION_BIT(OPTION_REPEAT))
#define FACTORIZATION_DETAILS                                                                      \
    " factorization of a generated N x N matrix that starts in host\n"                             \
    "memory, or in the scratch file where it does not fit, and say what limited it.\n"             \
    "Then solve a system with the factors, and print its backward error.\n"

const struct command bench_cholesky_command = {
    .group = "bench",
    .name = "cholesky",
    .synopsis = "bench cholesky -n N",
    .summary = "time Cholesky on a generated matrix",
    .details = "Time the Cholesky" FACTORIZATION_DETAILS,
    .options = OPTIONS,
    .choices = {[OPTION_TYPE] = type_letters},
    .prepare = prepare,
    .run = run_cholesky,
};

const struct command bench_lu_command = {
    .group = "bench",
    .name = "lu",
    .synopsis = "bench lu -n N",
    .summary = "time LU on a generated matrix that needs pivoting",
    .details = "Time the LU" FACTORIZATION_DETAILS,
    .options = OPTIONS,
    .choices = {[OPTION_TYPE] = type_letters},
    .prepare = prepare,
    .run = run_lu,
};

const struct command bench_qr_command = {
    .group = "bench",
    .name = "qr",
    .synopsis = "bench qr -n N",
    .summary = "time QR on a generated matrix",
    .details = "Time the QR" FACTORIZATION_DETAILS,
    .options = OPTIONS,
    .choices = {[OPTION_TYPE] = type_letters},
    .prepare = prepare,
    .run = run_qr,
};

const struct command bench_gemm_command = {
    .group = "bench",
    .name = "gemm",
    .synopsis = "bench gemm -n N",
    .summary = "time the product of two generated matrices",
    .details = "Time the product of two generated N x N matrices that start in host memory, or\n"
               "in the scratch file where they do not fit, and say what limited it. Then check\n"
               "the product with a random vector, and print its backward error.\n",
    .options = OPTIONS,
    .choices = {[OPTION_TYPE] = type_letters},
    .prepare = prepare,
    .run = run_gemm,
};
