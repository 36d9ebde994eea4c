/* sluice solve */
#include "command.h"
#include "load.h"
#include "system.h"

#include <sluice/linalg.h>
#include <string.h>
#include <sys/stat.h>

static bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool is_standard_output(const char *path)
{
    return is_standard_stream(path) || strcmp(path, "/dev/stdout") == 0;
}

static sluice_status prepare(const struct arguments *arguments, struct request *request)
{
    static const char *const methods[] = {"auto", "cholesky", NULL};
    static const char *const precisions[] = {"full", NULL};
    int choice = 0; /* all come to the same */
    request->output = arguments->values[OPTION_OUTPUT];
    if (!request->operands[0])
        return sluice_fail(SLUICE_EINVAL, "solve needs a matrix, as in 'sluice solve A.npy b.npy'");
    if (is_standard_stream(request->operands[0]) && is_standard_stream(request->operands[1]))
        return sluice_fail(SLUICE_EINVAL, "only one of A and B can come from standard input");
    const sluice_status status = option_choice(arguments, OPTION_METHOD, methods, &choice);
    return status ? status : option_choice(arguments, OPTION_PRECISION, precisions, &choice);
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* A long run must not end at a path that cannot be written, nor wait for A to find that out. */
static sluice_status check_output(const struct session *session, const char *path,
                                  const char *a_path)
{
    if (is_same_file(path, a_path)) /* ranks may differ; the check below tells them all */
        sluice_flow_fail(session->flow, SLUICE_EINVAL, "the solution would overwrite A, %s", path);
    if (session->json && is_standard_output(path))
        return sluice_fail(SLUICE_EINVAL, "--json and '-o -' cannot share standard output");
    return sluice_matrix_save(session->flow, NULL, path, SLUICE_SAVE_CHECK);
}

static sluice_status open_sources(sluice_flow *flow, const struct request *request,
                                  struct system *system)
{
    const sluice_status status = source_open(flow, request->operands[0], &system->a);
    if (status)
        return status;
    if (request->operands[1])
        return source_open(flow, request->operands[1], &system->b);
    system->b = source_ones(system->a.rows, system->a.type);
    return SLUICE_OK;
}

static sluice_status load_and_solve(struct session *session, struct system *system)
{
    sluice_flow *flow = session->flow;
    struct report *report = &system->report;
    const double n = (double)report->order;
    session_phase(session, "Reading",
                  n * ((n + (double)report->tile) / 2 + (double)report->right_hand_sides));
    load_matrix(flow, &system->b, system->solution);
    load_hermitian(flow, &system->a, system->factor);
    sluice_status status = measurement_start(flow, &report->measurement);
    if (status)
        return status;

    report->flops = system_flops(system, report->right_hand_sides);
    session_phase(session, "Solving", report->flops);
    sluice_cholesky(flow, SLUICE_LOWER, system->factor);
    sluice_cholesky_solve(flow, SLUICE_LOWER, system->factor, system->solution);
    status = measurement_stop(flow, &report->measurement);
    if (status == SLUICE_ENOTPD)
        return sluice_fail(status, "%s: %s", system->a.name, sluice_error_message());
    return status;
}

static sluice_status save_and_report(struct session *session, struct system *system,
                                     const char *path)
{
    session_phase(session, "Writing", 0);
    if (!path) {
        sluice_status status = report_print(session, &system->report, stdout);
        if (!status)
            status = flush_results();
        if (!status && !session->json)
            session_advise(session, "the solution was not saved; add '-o x.npy' to keep it");
        return status;
    }
    const unsigned flags = system->b.is_vector ? SLUICE_SAVE_VECTOR : 0;
    const sluice_status status = sluice_matrix_save(session->flow, system->solution, path, flags);
    FILE *stream = stdout;
    if (is_standard_output(path))
        stream = session->quiet ? NULL : stderr;
    return status ? status : report_print(session, &system->report, stream);
}

static sluice_status run(struct session *session, const struct request *request)
{
    struct system system = {0};
    sluice_status status =
        request->output ? check_output(session, request->output, request->operands[0]) : SLUICE_OK;
    if (!status)
        status = open_sources(session->flow, request, &system);
    if (!status)
        status = system_create(session, &system);
    if (!status)
        status = load_and_solve(session, &system);
    if (!status)
        status = system_check(session, &system);
    if (!status)
        status = save_and_report(session, &system, request->output);
    return system_destroy(session, &system, status);
}

const struct command solve_command = {
    .name = "solve",
    .synopsis = "solve A [B] [-o X]",
    .summary = "solve A X = B for a positive definite A",
    .details = "Solve A X = B for a symmetric or Hermitian positive definite A, and print the\n"
               "backward error and ln det A. Each column of B is a right-hand side; without B,\n"
               "it is one column of ones.\n\n"
               "A and B are NumPy .npy, Matrix Market or delimited text files, gzipped or not.\n"
               "Either may be a pipe, or - for standard input. If anything fails, a file X that\n"
               "was there stays as it was.\n\n"
               "Data that outgrows GPU or host memory streams through it, and spills to a file\n"
               "in the scratch folder. The summary says what limited the run.\n\n"
               "Examples:\n"
               "  sluice solve A.npy b.npy -o x.npy\n"
               "  sluice solve huge.npy -o x.npy --host-memory 8G --scratch /local/ssd\n"
               "  mpirun -n 4 sluice solve stiffness.mtx.gz loads.csv -o x.csv\n",
    .options = OPTION_BIT(OPTION_OUTPUT) | OPTION_BIT(OPTION_METHOD) | OPTION_BIT(OPTION_PRECISION),
    .most_operands = 2,
    .prepare = prepare,
    .run = run,
};
