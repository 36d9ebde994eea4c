/* The whole of `sluice solve`, from start to exit, beside a SciPy script on the same files. */
#include "files/inputs.h"
#include "files/scipy.h"
#include "support/child.h"
#include "support/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TRIANGLES = 2, MOST_WORDS = 10 };

struct part {
    const char *name;
    enum format format;
    int divisor; /* of the order */
    double target;
    bool with_defaults; /* the script passes no options to SciPy */
};

static const struct part parts[] = {
    {".npy, C order", NPY_BY_ROWS, 1, 1 / 1.4, false},
    {".npy, Fortran order", NPY_BY_COLUMNS, 1, 1 / 1.4, false},
    {".npy, plain script", NPY_BY_ROWS, 1, 0, true},
    {".csv", CSV, 4, 0, false},
    {".mtx", MARKET, 4, 0, false},
};

struct process {
    const struct dense_problem *problem;
    const char *who;
    const char *command[MOST_WORDS];
};

static double run_process(const void *context)
{
    const struct process *process = context;
    const double start = now();
    child_run(process->command, "no figure", NULL, 0);
    const double seconds = now() - start;
    solution_check(process->problem, process->who);
    return seconds;
}

static void compare(const struct part *part, const struct scipy scipies[], int scipy_count,
                    const struct options *options)
{
    static const char *const triangles[TRIANGLES] = {"lower", "upper"};
    static const char script[] = SCIPY_SCRIPT, b[] = B_PATH, x[] = X_PATH;
    static const char sluice[] = BENCH_PROGRAMS "/sluice";
    struct dense_problem problem = dense_problem_create((options->size - 1) / part->divisor + 1);
    const char *a = inputs_write(&problem, part->format);

    struct process scripts[MAX_SCIPIES * TRIANGLES];
    struct side candidates[MAX_SCIPIES * TRIANGLES];
    int count = 0;
    for (const struct scipy *scipy = scipies; scipy < scipies + scipy_count; scipy++) {
        for (int i = 0; i < (part->with_defaults ? 1 : TRIANGLES); i++, count++) {
            const char *way = part->with_defaults ? "defaults" : triangles[i];
            scripts[count] =
                (struct process){&problem,
                                 scipy->name,
                                 {"env", scipy->modules, scipy->python, script, way, a, b, x}};
            candidates[count] = (struct side){.run = run_process, .context = &scripts[count]};
            snprintf(candidates[count].name, sizeof candidates[count].name, "%.31s, %s%s",
                     scipy->name, way, part->with_defaults ? "" : ", in place");
        }
    }

    const struct process command = {
        &problem, "sluice solve", {"env", sluice, "solve", a, b, "-o", x, "--gpus=0", "--quiet"}};
    struct side ours = {.name = "Sluice", .run = run_process, .context = &command};
    struct side *peer = best_side(candidates, count, LOWER, options->peer);
    measure((struct side *const[]){&ours, peer}, 2, options->pairs);
    table_row((struct goal){"s", LOWER, part->target, options->judged}, &ours, peer,
              "solve %s, n = %" PRId64, part->name, problem.n);
    dense_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the order of the .npy matrix; text has a quarter",
                                             8000, 400, 9};
    const struct options options = options_parse(argc, argv, &defaults);
    struct scipy scipies[MAX_SCIPIES];
    const int scipy_count = scipy_find(options.is_quick, scipies);
    if (!scipy_count) {
        table_note("files: unmeasured, as no Python has SciPy");
        return EXIT_UNMEASURED;
    }

    int compared = 0;
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (strstr(part->name, options.only)) {
            compare(part, scipies, scipy_count, &options);
            compared++;
        }
    }
    if (!compared)
        die("no part has '%s' in its name", options.only);
    table_note("files: whole processes, on files in the page cache; `sluice solve` also checks "
               "symmetry, NaN, the condition and the residual, and syncs X; a script that works in "
               "place checks nothing");
    return 0;
}
