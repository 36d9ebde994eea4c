#include "run.h"

#include "command.h"
#include "run_preload.h"
#include "run_program.h"
#include "run_shims.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct command run_program_command = {
    .name = "run",
    .synopsis = "run -- PROGRAM [ARG...]",
    .summary = "speed up an unmodified LAPACK, ScaLAPACK or MPI program",
    .details =
        "Run PROGRAM with Sluice between it and the libraries that it uses. Large products,\n"
        "factorizations and solves of the BLAS, LAPACK and ScaLAPACK run on all cores and\n"
        "GPUs where that is faster; eigensolvers and all else are left to the library. MPI\n"
        "packs scattered data faster, and takes GPU memory. A launcher goes first:\n"
        "\n"
        "  sluice run --report -- python3 fit.py\n"
        "  mpirun -n 2 sluice run --report -- ./app input.txt\n"
        "\n"
        "Input, output, signals and exit status are the program's own. Options reach it\n"
        "as their variables.\n",
    .options = OPTION_BIT(OPTION_REPORT) | OPTION_BIT(OPTION_MIN_SIZE),
};

/* --host-memory SIZE becomes SLUICE_HOST_MEMORY=SIZE, and --report becomes SLUICE_REPORT=1. */
static sluice_status export_option(const struct option_spec *spec, const char *value)
{
    char variable[64] = "SLUICE_";
    char *next = variable + strlen(variable);
    for (const char *letter = spec->name + strlen("--"); *letter; letter++)
        *next++ = (char)(*letter == '-' ? '_' : *letter - 'a' + 'A');
    return set_variable(variable, spec->value ? value : "1");
}

static sluice_status check_min_size(const struct arguments *arguments)
{
    enum { MOST_DIGITS = 9 };
    const bool is_option = arguments->values[OPTION_MIN_SIZE] != NULL;
    const char *text = option_or_variable(arguments, OPTION_MIN_SIZE, "SLUICE_MIN_SIZE");
    if (!text || (!*text && !is_option))
        return SLUICE_OK;
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS || text[digits])
        return sluice_fail(SLUICE_EINVAL, "%s must be a whole number from 0 to 999999999, not '%s'",
                           is_option ? option_name(OPTION_MIN_SIZE) : "SLUICE_MIN_SIZE", text);
    return SLUICE_OK;
}

static sluice_status take_options(struct session *session, const struct arguments *arguments,
                                  bool *reports)
{
    struct request request;
    sluice_status status = command_prepare(&run_program_command, arguments, &request);
    if (!status && !arguments->program)
        return sluice_fail(SLUICE_EINVAL, "name a program, as in 'sluice run -- ./app'");
    if (!status)
        status = option_switch(arguments, OPTION_QUIET, "SLUICE_QUIET", &session->quiet);
    if (!status)
        status = option_switch(arguments, OPTION_REPORT, "SLUICE_REPORT", reports);
    if (!status)
        status = check_min_size(arguments);
    for (enum option option = 0; !status && option < OPTION_COUNT; option++)
        if (arguments->values[option])
            status = export_option(&option_specs[option], arguments->values[option]);
    return status;
}

bool is_launcher(const char *name)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun",
                                            "srun",   "jsrun",   "aprun"};
    const char *file = basename(name);
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const size_t length = strlen(launchers[i]);
        if (strncmp(file, launchers[i], length) == 0 && (!file[length] || file[length] == '.'))
            return true;
    }
    return false;
}

/* A launcher would pass the shim on to the ranks of this node at most. */
static sluice_status refuse_launcher(const char *name)
{
    if (!is_launcher(name))
        return SLUICE_OK;
    return sluice_fail(SLUICE_EINVAL,
                       "the launcher goes first, as in '%s -n 2 sluice run -- ./app'", name);
}

static sluice_status become_program(struct session *session, const struct arguments *arguments)
{
    bool reports = false;
    struct program program;
    sluice_status status = take_options(session, arguments, &reports);
    if (!status)
        status = refuse_launcher(arguments->program[0]);
    if (!status)
        status = program_inspect(arguments->program[0], &program);
    if (status)
        return status;

    shims_add(session, &program, reports);
    execvp(program.path, arguments->program);
    status = sluice_fail(SLUICE_EINPUT, "cannot run '%s': %s", program.name,
                         errno == ENOENT ? "its interpreter is missing" : strerror(errno));
    libraries_free(&program.libraries);
    return status;
}

void run_if_asked(int argc, char *argv[])
{
    struct arguments arguments;
    sluice_status status = arguments_split(argc, argv, &arguments);
    if (command_find(&arguments) != &run_program_command || arguments.values[OPTION_HELP] ||
        arguments.values[OPTION_VERSION])
        return;

    struct session session = session_create();
    if (!status)
        status = become_program(&session, &arguments);
    if (status != SLUICE_EINVAL && !session.speaks) {
        sleep(1); /* if rank 0 lacks the program too, the launcher ends the job meanwhile */
        session.speaks = true;
    }
    _exit(session_end(&session, status));
}
