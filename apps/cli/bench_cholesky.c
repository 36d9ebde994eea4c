/* sluice bench cholesky */
#include "command.h"
#include "element.h"
#include "load.h"
#include "system.h"

#include <sluice/linalg.h>

static sluice_status prepare(const struct arguments *arguments, struct request *request)
{
    static const char *const letters[] = {"s", "d", "c", "z", NULL};
    static const sluice_type types[] = {SLUICE_F32, SLUICE_F64, SLUICE_C64, SLUICE_C128};
    if (!arguments->values[OPTION_ORDER])
        return sluice_fail(SLUICE_EINVAL, "bench cholesky needs a size, as in '-n 8000'");
    int choice = 1;
    sluice_status status = option_choice(arguments, OPTION_TYPE, letters, &choice);
    request->type = types[choice];
    if (!status)
        status = option_number(arguments, OPTION_ORDER, 0, INT32_MAX, &request->order);
    return status ? status : command_take_repeat(arguments, request);
}

/* Both parts lie within 1/2 of zero, and have few enough bits to be exact in every type. */
static double complex below_diagonal(int64_t row, int64_t col)
{
    uint64_t bits = ((uint64_t)row << 32 | (uint64_t)col) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return make_complex((double)(bits >> 44) * 0x1p-20 - 0.5,
                        (double)(bits >> 24 & 0xfffff) * 0x1p-20 - 0.5);
}

/* A Hermitian matrix whose diagonal, the order at `context`, outweighs the rest of each row. */
static sluice_status generate(void *context, const sluice_tile *tile)
{
    const float diagonal = (float)*(const int64_t *)context;
    for (int64_t col = 0; col < tile->cols; col++) {
        for (int64_t row = tile->part == SLUICE_LOWER ? col : 0; row < tile->rows; row++) {
            const int64_t i = tile->first_row + row;
            const int64_t j = tile->first_col + col;
            const double complex value = i > j ? below_diagonal(i, j) : conj(below_diagonal(j, i));
            element_set(tile, row, col, i == j ? diagonal : value);
        }
    }
    return SLUICE_OK;
}

static sluice_status time_factorization(struct session *session, const struct system *system,
                                        struct measurement *measurement)
{
    const double n = (double)system->report.order;
    session_phase(session, "Generating", n * (n + (double)system->report.tile) / 2);
    load_matrix(session->flow, &system->a, system->factor);
    const sluice_status status = measurement_start(session->flow, measurement);
    if (status)
        return status;
    session_phase(session, "Factoring", system->report.flops);
    sluice_cholesky(session->flow, SLUICE_LOWER, system->factor);
    return measurement_stop(session->flow, measurement);
}

static sluice_status time_and_solve(struct session *session, struct system *system, int64_t repeat)
{
    struct report *report = &system->report;
    report->flops = system_flops(system, 0);
    for (int64_t i = 0; i < repeat; i++) {
        struct measurement measurement;
        const sluice_status status = time_factorization(session, system, &measurement);
        if (status)
            return status;
        if (i == 0 || measurement.seconds < report->measurement.seconds)
            report->measurement = measurement;
    }
    session_phase(session, "Solving", 0);
    load_matrix(session->flow, &system->b, system->solution);
    sluice_cholesky_solve(session->flow, SLUICE_LOWER, system->factor, system->solution);
    return sluice_wait(session->flow);
}

static sluice_status run(struct session *session, const struct request *request)
{
    int64_t order = request->order;
    struct system system = {.a = {.name = "the generated matrix",
                                  .rows = order,
                                  .cols = order,
                                  .type = request->type,
                                  .read = generate,
                                  .context = &order},
                            .b = source_ones(order, request->type)};
    sluice_status status = system_create(session, &system);
    if (!status)
        status = time_and_solve(session, &system, request->repeat);
    if (!status)
        status = system_check(session, &system);
    if (!status)
        status = report_print(session, &system.report, stdout);
    return system_destroy(session, &system, status);
}

const struct command bench_cholesky_command = {
    .group = "bench",
    .name = "cholesky",
    .synopsis = "bench cholesky -n N",
    .summary = "time the factorization of a generated matrix",
    .details = "Time the Cholesky factorization of a generated N x N matrix that starts in host\n"
               "memory, or in the scratch file where it does not fit, and say what limited it.\n"
               "Then solve a system with the factor, and print its backward error.\n",
    .options = OPTION_BIT(OPTION_ORDER) | OPTION_BIT(OPTION_TYPE) | OPTION_BIT(OPTION_REPEAT),
    .prepare = prepare,
    .run = run,
};
