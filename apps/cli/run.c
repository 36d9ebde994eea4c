#include "run.h"

#include "command.h"
#include "run_mpi.h"
#include "run_preload.h"
#include "run_program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct command run_program_command = {
    .name = "run",
    .synopsis = "run -- PROGRAM [ARG...]",
    .summary = "speed up an unmodified MPI program",
    .details = "Run PROGRAM with Sluice between it and its MPI, which packs scattered data faster\n"
               "and lets any MPI send from and receive into GPU memory. The launcher goes first:\n"
               "\n"
               "  mpirun -n 2 sluice run --report -- ./app input.txt\n"
               "\n"
               "Input, output, signals and exit status are the program's own. Common options\n"
               "reach it as their variables.\n",
    .options = OPTION_BIT(OPTION_REPORT),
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
    for (enum option option = 0; !status && option < OPTION_COUNT; option++)
        if (arguments->values[option])
            status = export_option(&option_specs[option], arguments->values[option]);
    return status;
}

/* A launcher would pass the shim on to the ranks of this node at most. */
static sluice_status refuse_launcher(const char *name)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun",
                                            "srun",   "jsrun",   "aprun"};
    const char *file = basename(name);
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const size_t length = strlen(launchers[i]);
        if (strncmp(file, launchers[i], length) == 0 && (!file[length] || file[length] == '.'))
            return sluice_fail(SLUICE_EINVAL,
                               "the launcher goes first, as in '%s -n 2 sluice run -- ./app'",
                               name);
    }
    return SLUICE_OK;
}

/* A program that cannot have its shim still runs. */
static void add_shims(struct session *session, const struct program *program, bool reports)
{
    bool has_shim = false;
    if (add_mpi_shim(program, &has_shim))
        session_advise(session, "warning: '%s' runs without the MPI shim: %s", program->name,
                       sluice_error_message());
    else if (!has_shim && reports)
        session_warn(session,
                     "there will be no report: '%s' links no MPI, and neither a launcher nor "
                     "SLUICE_MPI names one",
                     program->name);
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

    add_shims(session, &program, reports);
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
