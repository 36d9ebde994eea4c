#include "iteration.h"

#include "anderson.h"
#include "groups.h"
#include "iterate.h"
#include "journal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* The balance is a difference of all collisions, so rounding limits it, but only so far. */
#define BALANCE_ROUNDING (8 * DBL_EPSILON)
#define WORST_BALANCE_ROUNDING 1e-6

/* What the history holds of each guess, beside its image and residual. */
struct memo {
    double scale; /* of the image */
    double k;     /* that the image implies */
    double k_residual;
};

struct history {
    struct anderson anderson;
    struct memo memos[MOST_HISTORY];
};

static double gains_of(const struct iteration *iteration)
{
    const double *sums = iteration->sums;
    if (iteration->seeks_k)
        return sums[SUM_EMISSION] / iteration->k;
    return sums[SUM_SOURCE] + sums[SUM_EMISSION] + iteration->released;
}

/* An eigenvector's images are scaled to produce one neutron, and so are all their combinations. */
static struct memo memo_of(const struct iteration *iteration)
{
    const double *sums = iteration->sums;
    if (!iteration->seeks_k)
        return (struct memo){.scale = 1};
    const double scale = 1 / sums[SUM_PRODUCTION];
    const double k = sums[SUM_EMISSION] / losses_of(sums);
    return (struct memo){scale, k, (k - iteration->k) / k * scale * sqrt(sums[SUM_SQUARES])};
}

static sluice_status sweep_and_tally(struct solver *solver, struct iteration *iteration, int place)
{
    struct pass pass = iteration->pass;
    solver->result = &solver->images[place];
    pass.guess = &solver->guess;
    pass.image = solver->result;
    if (iteration->seeks_k)
        pass.fission_factor = 1 / iteration->k;
    sweep_submit(solver, &pass);
    iteration->sweeps++;
    return iterate_tally(solver, solver->result, iteration->sums);
}

static sluice_status record_residual(struct solver *solver, struct iteration *iteration,
                                     struct history *history)
{
    const int newest = history->anderson.newest;
    const struct memo memo = history->memos[newest] = memo_of(iteration);
    iterate_combine(solver, &solver->residuals[newest], 2,
                    (const struct iterate *[]){solver->result, &solver->guess},
                    (double[]){memo.scale, -1});

    const struct iterate *others[MOST_HISTORY];
    double products[MOST_HISTORY];
    for (int i = 0; i < history->anderson.count; i++)
        others[i] = &solver->residuals[i];
    const sluice_status status = iterate_products(solver, &solver->residuals[newest],
                                                  history->anderson.count, others, products);
    if (status)
        return status;
    for (int i = 0; i < history->anderson.count; i++)
        products[i] += memo.k_residual * history->memos[i].k_residual;
    anderson_record(&history->anderson, products);

    iteration->residual = sqrt(products[newest] / iteration->sums[SUM_SQUARES]) / fabs(memo.scale);
    iteration->balance_error = 1 - losses_of(iteration->sums) / gains_of(iteration);
    return SLUICE_OK;
}

static bool has_converged(const struct iteration *iteration)
{
    if (iteration->enough > 0)
        return iteration->residual * sqrt(iteration->sums[SUM_SQUARES]) <= iteration->enough;
    const double rounding =
        BALANCE_ROUNDING * (1 + fabs(iteration->sums[SUM_COLLISIONS] / gains_of(iteration)));
    return iteration->residual <= iteration->tolerance &&
           fabs(iteration->balance_error) <=
               fmax(iteration->tolerance, fmin(rounding, WORST_BALANCE_ROUNDING));
}

static void submit_guess(struct solver *solver, struct iteration *iteration,
                         struct history *history)
{
    const struct iterate *images[MOST_HISTORY];
    double weights[MOST_HISTORY];
    anderson_weights(&history->anderson, weights);
    iteration->k = 0;
    for (int i = 0; i < history->anderson.count; i++) {
        images[i] = &solver->images[i];
        iteration->k += weights[i] * history->memos[i].k;
        weights[i] *= history->memos[i].scale;
    }
    if (!iteration->seeks_k || iteration->k > 0) {
        iterate_combine(solver, &solver->guess, history->anderson.count, images, weights);
        return;
    }
    /* The extrapolation has gone astray, so begin again with a plain step. */
    const struct memo *memo = &history->memos[history->anderson.newest];
    iterate_scale(solver, &solver->guess, solver->result, memo->scale);
    iteration->k = fabs(memo->k);
    history->anderson.count = 0;
}

static const char by_scattering[] =
    "a row of scatter exceeds total, so the system may be supercritical by scattering alone";

/* Norms are the first to overflow, at a flux of about 1e150. */
static sluice_status fail_to_stay_finite(const struct problem *problem,
                                         const struct iteration *iteration)
{
    if (iteration->step > 1)
        return sluice_fail(STATUS_NO_SOLUTION,
                           "the flux overflows in time step %" PRId64 " of %" PRId64
                           ": the system is supercritical, so take fewer steps",
                           iteration->step, problem->steps);
    return sluice_fail(
        STATUS_NO_SOLUTION, "the flux overflows in iteration %" PRId64 "; %s", iteration->sweeps,
        groups_multiply_by_scattering(problem) ? by_scattering
                                               : "look for a cross section that is far too small");
}

static sluice_status fail_to_converge(const struct problem *problem,
                                      const struct iteration *iteration)
{
    return sluice_fail(STATUS_NO_SOLUTION,
                       "no convergence in %" PRId64 " iterations: the residual is %.1e and the "
                       "balance error %.1e, and the tolerance %.1e; %s",
                       iteration->sweeps, iteration->residual, fabs(iteration->balance_error),
                       iteration->tolerance,
                       groups_multiply_by_scattering(problem) ? by_scattering
                                                              : "raise max_iterations or history");
}

sluice_status iteration_run(struct solver *solver, struct iteration *iteration)
{
    struct history history = {
        .anderson = {.capacity = solver->problem->history,
                     .keeps_landmarks = !iteration->seeks_k && !iteration->pass.fixup}};
    for (;;) {
        sluice_status status = journal_mark(solver, history.anderson.count);
        if (status)
            return status;
        anderson_advance(&history.anderson);
        status = sweep_and_tally(solver, iteration, history.anderson.newest);
        if (!status)
            status = record_residual(solver, iteration, &history);
        if (status)
            return status;
        if (solver->options.watch)
            solver->options.watch(solver->options.watch_context, iteration->step, iteration->sweeps,
                                  iteration->residual);
        if (!isfinite(iteration->residual) || !isfinite(iteration->sums[SUM_SQUARES]))
            return fail_to_stay_finite(solver->problem, iteration);
        if (has_converged(iteration))
            return SLUICE_OK;
        if (iteration->sweeps >= solver->problem->max_iterations)
            return fail_to_converge(solver->problem, iteration);
        submit_guess(solver, iteration, &history);
    }
}
