#include "support/job.h"

#include "support/probe.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const struct routine routines[] = {
    [CHOLESKY] = {"cholesky", 1, 1.0 / 3, false},
    [LU] = {"lu", 1, 2.0 / 3, true},
    [QR] = {"qr", 1, 4.0 / 3, true},
    [GEMM] = {"gemm", 3, 2, true},
};

struct options job_options(enum routine_id routine, int argc, char **argv)
{
    const struct defaults defaults = {"the order of the matrix", 8000, 600,
                                      routines[routine].is_long ? 5 : 9};
    return options_parse(argc, argv, &defaults);
}

int choose_routines(const char *text, const char *(*call_name)(enum routine_id),
                    enum routine_id chosen[GEMM + 1])
{
    int count = 0;
    for (enum routine_id routine = CHOLESKY; routine <= GEMM; routine++)
        if (strstr(routines[routine].name, text) || strstr(call_name(routine), text))
            chosen[count++] = routine;
    if (!count)
        die("--only must name cholesky, lu, qr or gemm, not '%s'", text);
    return count;
}

struct job job_create(enum routine_id routine, int64_t n, int arrays)
{
    struct job job = {routine, dense_problem_create(n), .pivots = allocate(n, sizeof(int64_t))};
    for (int operand = 0; operand < arrays; operand++)
        job.arrays[operand] = array_create(n * n);
    return job;
}

void job_destroy(struct job *job)
{
    for (int operand = 0; operand < MAX_OPERANDS; operand++)
        free(job->arrays[operand]);
    free(job->pivots);
    dense_problem_destroy(&job->problem);
}

int job_parts(const struct job *job, sluice_part parts[MAX_PARTS])
{
    if (job->routine != CHOLESKY) {
        parts[0] = SLUICE_FULL;
        return 1;
    }
    parts[0] = SLUICE_LOWER;
    parts[1] = SLUICE_UPPER;
    return 2;
}

const char *part_suffix(sluice_part part)
{
    static const char *const suffixes[] = {
        [SLUICE_FULL] = "", [SLUICE_LOWER] = ", lower", [SLUICE_UPPER] = ", upper"};
    return suffixes[part];
}

void job_fill_tile(const struct job *job, int operand, const sluice_tile *tile)
{
    if (job->routine == CHOLESKY)
        dense_problem_fill_tile((void *)&job->problem, tile);
    else
        random_fill(operand, tile);
}

void job_fill_arrays(const struct job *job, sluice_part part)
{
    const int64_t n = job->problem.n;
    for (int operand = 0; operand < routines[job->routine].operands; operand++) {
        const sluice_tile whole = {job->arrays[operand], n, n, n, .part = part};
        job_fill_tile(job, operand, &whole);
    }
}

void job_check(const struct job *job, sluice_part part, const char *who)
{
    const int64_t n = job->problem.n;
    const double *result = job->arrays[RESULT];
    switch (job->routine) {
    case CHOLESKY:
        dense_problem_check_factor(&job->problem, part, result, who);
        break;
    case LU:
        probe_lu(n, RESULT, result, job->pivots, who);
        break;
    case QR:
        probe_qr(n, RESULT, result, who);
        break;
    case GEMM:
        probe_gemm(n, LEFT, RIGHT, RESULT, result, who);
        break;
    }
}

double routine_rate(enum routine_id routine, int64_t n, double seconds)
{
    return routines[routine].flops * pow((double)n, 3) / seconds / 1e9;
}
