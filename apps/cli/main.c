/* The sluice command. */
#include "command.h"
#include "complete.h"
#include "help.h"
#include "interrupt.h"
#include "manual.h"
#include "run.h"
#include "session.h"
#include "stall_watch.h"

#include <fcntl.h>
#include <signal.h>
#include <sluice/version.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Or the first file opened would take a closed stream's number, and receive what is printed. */
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY); /* using it fails */
}

static int describe_program(struct session *session, const struct arguments *arguments)
{
    if (session->speaks && arguments->values[OPTION_HELP])
        help_print(arguments);
    else if (session->speaks)
        printf("sluice %s\n", sluice_version());
    return session_end(session, SLUICE_OK);
}

static int run_command(struct session *session, const struct arguments *arguments)
{
    const struct command *command = command_find(arguments);
    struct request request;
    sluice_status status = command_prepare(command, arguments, &request);
    if (!status)
        status = option_switch(arguments, OPTION_JSON, "SLUICE_JSON", &session->json);
    if (!status)
        status = option_switch(arguments, OPTION_QUIET, "SLUICE_QUIET", &session->quiet);
    if (status)
        return session_refuse(session, status);

    if (!command->needs_no_flow)
        status = session_start(session, arguments);
    if (!status) {
        struct stall_watch watch;
        stall_watch_start(&watch, session->flow);
        status = command->run(session, &request);
        stall_watch_stop(&watch);
    }
    return session_end(session, status);
}

/*
 * `sluice run` acts before any library starts: a BLAS would start threads, and may narrow the
 * affinity that the program inherits. Even the C library has not yet set `environ`.
 */
static void before_libraries(int argc, char *argv[], char *envp[])
{
    environ = envp;
    run_if_asked(argc, argv);
}

typedef void initialiser(int argc, char *argv[], char *envp[]);
__attribute__((used, section(".preinit_array"))) static initialiser *first = before_libraries;

int main(int argc, char *argv[])
{
    /* A write that fails is reported like any other failure, and leaves no temporary file. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    occupy_closed_streams();

    if (argc > 2 && strcmp(argv[1], "--complete") == 0) {
        complete_print(argc - 2, argv + 2);
        return fflush(stdout) != 0;
    }
    if (argc == 2 && strcmp(argv[1], "--manual") == 0) {
        manual_print();
        return fflush(stdout) != 0 || ferror(stdout);
    }

    struct session session = session_create();
    interrupt_prepare(session.speaks);
    struct arguments arguments;
    const sluice_status status = arguments_split(argc, argv, &arguments);
    if (status)
        return session_refuse(&session, status);
    arguments_take_help_word(&arguments);
    if (arguments.values[OPTION_HELP] || arguments.values[OPTION_VERSION])
        return describe_program(&session, &arguments);
    return run_command(&session, &arguments);
}
