#include "transport_report.h"

#include "print.h"
#include "usage.h"

#include <groups.h>
#include <inttypes.h>
#include <math.h>

#define BY_AXES "%" PRId64 " x %" PRId64 " x %" PRId64

const char *const coupling_names[] = {
    [COUPLING_PIPELINE] = "pipeline", [COUPLING_JACOBI] = "jacobi", NULL};

static double unknowns_per_second(const struct transport_report *report)
{
    if (sluice_checkpoint_describe(report->checkpoint)->has_resumed)
        return NAN;
    return (double)report->shape.unknowns * (double)report->outcome.sweeps /
           report->measurement.seconds;
}

static json_t *axes_as_json(const int64_t counts[AXES])
{
    return json_pack("[I, I, I]", (json_int_t)counts[0], (json_int_t)counts[1],
                     (json_int_t)counts[2]);
}

static json_t *particles_as_json(const struct balance *balance)
{
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "source", number_or_null(balance->source),
                     "fission", number_or_null(balance->fission), "released",
                     number_or_null(balance->released), "absorption",
                     number_or_null(balance->absorption), "leakage",
                     number_or_null(balance->leakage), "stored", number_or_null(balance->stored));
}

static json_t *as_json(const struct transport_report *report, const struct usage *usage)
{
    const struct problem *problem = report->problem;
    const struct outcome *outcome = &report->outcome;
    const struct json_entry entries[] = {
        {"mode", json_string(mode_names[problem->mode])},
        {"coupling", json_string(coupling_names[report->coupling])},
        {"cells", axes_as_json(problem->cells)},
        {"groups", json_integer(problem->groups)},
        {"directions", json_integer(report->shape.directions)},
        {"unknowns", json_integer(report->shape.unknowns)},
        {"block", axes_as_json(report->shape.block)},
        {"steps", json_integer(problem->steps)},
        {"k_eff", number_or_null(outcome->k_eff)},
        {"k_is_doubtful", json_boolean(outcome->k_is_doubtful)},
        {"iterations", json_integer(outcome->iterations)},
        {"sweeps", json_integer(outcome->sweeps)},
        {"residual", number_or_null(outcome->residual)},
        {"balance", number_or_null(fabs(outcome->balance.error))},
        {"particles", particles_as_json(&outcome->balance)},
        {"negative_fluxes", json_integer(outcome->negative_fluxes)},
        {"unknowns_per_second", number_or_null(unknowns_per_second(report))},
    };
    json_t *object = add_entries(json_object(), entries, sizeof entries / sizeof *entries);
    object = usage_add_to(object, usage);
    /* Without a GPU, what the flux streams through is the scratch file. */
    if (json_is_null(json_object_get(object, "offload_intensity")))
        json_object_set(object, "offload_intensity", json_object_get(object, "file_intensity"));
    return object;
}

static void print_problem(const struct transport_report *report)
{
    const struct problem *problem = report->problem;
    const struct solver_shape *shape = &report->shape;
    printf("%-16s", "problem");
    if (problem->mode == MODE_TIME)
        printf("%" PRId64 " time step%s of %g", problem->steps, plural(problem->steps),
               problem->dt);
    else
        fputs(problem->mode == MODE_FIXED ? "fixed source" : "eigenvalue", stdout);
    printf(", " BY_AXES " cells, %d group%s, %d x %d angles\n", problem->cells[0],
           problem->cells[1], problem->cells[2], problem->groups, plural(problem->groups),
           problem->polar, problem->azimuthal);
    printf("%-16sdiamond difference%s, in blocks of " BY_AXES "%s\n", "method",
           problem->fixup ? " with the fix-up" : "", shape->block[0], shape->block[1],
           shape->block[2], report->coupling == COUPLING_JACOBI ? ", with Jacobi coupling" : "");
}

static void print_particles(const struct problem *problem, const struct balance *balance)
{
    printf("%-16s", "gains");
    if (problem->mode != MODE_EIGENVALUE)
        printf("%.7g from sources%s", balance->source, balance->fission != 0 ? ", " : "");
    if (balance->fission != 0)
        printf("%.7g from fission", balance->fission);
    if (problem->mode == MODE_TIME)
        printf(", %.7g from the step before", balance->released);
    printf("\n%-16s%.7g absorbed, %.7g leaked", "losses", balance->absorption, balance->leakage);
    if (problem->mode == MODE_TIME)
        printf(", %.7g left for the next step", balance->stored);
    printf("\n%-16s%.2e\n", "balance", fabs(balance->error));
}

static void print_results(const struct transport_report *report)
{
    const struct outcome *outcome = &report->outcome;
    if (!isnan(unknowns_per_second(report)))
        printf("%-16s%.3g unknowns a second, %" PRId64 " a sweep\n", "rate",
               unknowns_per_second(report), report->shape.unknowns);
    printf("%-16s%" PRId64 ", in %" PRId64 " sweep%s, to a residual of %.1e\n", "iterations",
           outcome->iterations, outcome->sweeps, plural(outcome->sweeps), outcome->residual);
    print_particles(report->problem, &outcome->balance);
    if (!isnan(outcome->k_eff))
        printf("%-16s%.8g\n", "k_eff", outcome->k_eff);
}

static void warn_of_doubts(struct session *session, const struct transport_report *report)
{
    const struct problem *problem = report->problem;
    const struct outcome *outcome = &report->outcome;
    const bool may_be_noise = problem->fixup || -outcome->least_flux <= outcome->flux_noise;
    if (outcome->negative_fluxes)
        session_warn(session,
                     "%" PRId64 " of %" PRId64 " scalar fluxes %s negative, down to %.2e; %s%s",
                     outcome->negative_fluxes, problem_cell_count(problem) * problem->groups,
                     outcome->negative_fluxes == 1 ? "is" : "are", outcome->least_flux,
                     may_be_noise ? "that may be the error of the iteration, so lower the tolerance"
                                  : "use smaller cells or more angles",
                     problem->fixup ? "" : ", or turn the fix-up on with \"fixup\": true");
    if (outcome->negative_fluxes && !may_be_noise && groups_multiply_by_scattering(problem))
        session_warn(session,
                     "a row of scatter exceeds total, so the negative fluxes may also mean "
                     "that a part of the system is supercritical, and that there is no true flux");
    if (outcome->k_is_doubtful)
        session_warn(session,
                     "a mode with a larger k could be neither found nor ruled out, so k may "
                     "be too small; use smaller cells, or raise history or max_iterations");
}

sluice_status transport_report_print(struct session *session, const struct transport_report *report)
{
    struct usage usage = {.measurement = report->measurement,
                          .flops = report->shape.flops * (double)report->outcome.sweeps,
                          .ranks = sluice_flow_ranks(session->flow),
                          .checkpoint = report->checkpoint};
    sluice_status status = session_tell_of_spilling(session);
    if (!status)
        status = measure_peaks(session->flow, usage.peaks);
    if (status || !session->speaks)
        return status;

    warn_of_doubts(session, report);
    if (session->json)
        return print_object(session, as_json(report, &usage), stdout);
    print_problem(report);
    print_workers(session, stdout);
    usage_print(&usage, stdout);
    print_results(report);
    return SLUICE_OK;
}
