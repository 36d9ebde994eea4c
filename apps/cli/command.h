/* What a command is, and what the user asked of it. */
#ifndef SLUICE_CLI_COMMAND_H
#define SLUICE_CLI_COMMAND_H

#include "options.h"
#include "probe_request.h"
#include "session.h"

#include <sluice/factors.h>

enum { MOST_OPERANDS = 2 };

struct request {
    const char *operands[MOST_OPERANDS]; /* NULL where none was given */
    const char *output;
    int64_t order, tasks, repeat, tile;
    int64_t ranks, ranks_per_node;     /* of a plan; 0 if not given */
    const struct arguments *arguments; /* for a command that makes its own flows */
    sluice_type type;
    sluice_method method; /* 0 leaves the choice to the command */
    bool is_mixed;
    int coupling;
    const char *checkpoint_folder; /* or NULL */
    double checkpoint_interval;
    struct probe_request probe;
};

struct command {
    const char *group, *name; /* "bench" and "tasks"; the group may be NULL */
    const char *synopsis, *summary, *details;
    unsigned options;        /* a bit for each that it takes, beyond the common ones */
    const char *output_help; /* for -o, if the result is no matrix */
    const char *const *choices[FIRST_COMMON_OPTION]; /* of its options; each list ends in NULL */
    int most_operands;
    bool operands_are_files;
    bool needs_no_flow; /* so the session has none */
    /* Check the arguments and fill in the request, before the flow starts. May be NULL. */
    sluice_status (*prepare)(const struct arguments *arguments, struct request *request);
    /* Leaves nothing in flight. Only a failure to print is not returned on every rank. */
    sluice_status (*run)(struct session *session, const struct request *request);
};

#define OPTION_BIT(option) (1U << (option))

extern const struct command solve_command, multiply_command, transport_command,
    bench_cholesky_command, bench_lu_command, bench_qr_command, bench_gemm_command,
    bench_tasks_command, bench_pack_command, bench_halo_command, info_command;

extern const struct command probe_command, probe_show_command, probe_compare_command,
    probe_transports_command;

extern const struct command plan_cholesky_command, plan_lu_command, plan_qr_command,
    plan_gemm_command;

/* Only for help and options: run_if_asked() does its work. */
extern const struct command run_program_command;

/* All commands, and then NULL. */
extern const struct command *const commands[];

/* The command that the first words name, or NULL. A group's word may be a command by itself. */
const struct command *command_find(const struct arguments *arguments);

/* Whether `word` is the group or the name that starts `command`. */
bool command_starts_with(const struct command *command, const char *word);

/* Whether `command` takes the option. A NULL command takes the common ones. */
bool command_takes(const struct command *command, enum option option);

/* The option as `command` describes it. */
struct option_spec command_option(const struct command *command, enum option option);

/* Turn the arguments into a request for `command`. If that is NULL, explain what is wrong. */
sluice_status command_prepare(const struct command *command, const struct arguments *arguments,
                              struct request *request);

/* -n and --type, for the commands on a generated matrix. */
extern const char *const type_letters[];
sluice_status command_take_matrix(const struct arguments *arguments, struct request *request);

/* --repeat, for the benchmarks. */
static inline sluice_status command_take_repeat(const struct arguments *arguments,
                                                struct request *request)
{
    request->repeat = 3;
    return option_number(arguments, OPTION_REPEAT, 1, INT32_MAX, &request->repeat);
}

#endif
