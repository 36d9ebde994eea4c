#include "command.h"

#include <string.h>

const struct command *const commands[] = {&solve_command,
                                          &multiply_command,
                                          &transport_command,
                                          &bench_cholesky_command,
                                          &bench_lu_command,
                                          &bench_qr_command,
                                          &bench_gemm_command,
                                          &bench_tasks_command,
                                          &bench_pack_command,
                                          &bench_halo_command,
                                          &probe_command,
                                          &probe_show_command,
                                          &probe_compare_command,
                                          &probe_transports_command,
                                          &plan_cholesky_command,
                                          &plan_lu_command,
                                          &plan_qr_command,
                                          &plan_gemm_command,
                                          &run_program_command,
                                          &info_command,
                                          NULL};

bool command_starts_with(const struct command *command, const char *word)
{
    return word && strcmp(word, command->group ? command->group : command->name) == 0;
}

const struct command *command_find(const struct arguments *arguments)
{
    const char *second = arguments->words[1];
    const struct command *bare = NULL;
    bool is_group = false;
    for (const struct command *const *command = commands; *command; command++) {
        if (!command_starts_with(*command, arguments->words[0]))
            continue;
        if (!(*command)->group)
            bare = *command;
        else if (second && strcmp(second, (*command)->name) == 0)
            return *command;
        else
            is_group = true;
    }
    return is_group && second ? NULL : bare;
}

bool command_takes(const struct command *command, enum option option)
{
    return option >= FIRST_COMMON_OPTION || (command && command->options & OPTION_BIT(option));
}

struct option_spec command_option(const struct command *command, enum option option)
{
    struct option_spec spec = option_specs[option];
    if (option == OPTION_OUTPUT && command && command->output_help)
        spec.help = command->output_help;
    return spec;
}

static sluice_status explain_unknown(const struct arguments *arguments)
{
    const char *first = arguments->words[0];
    const char *second = arguments->words[1];
    if (!first)
        return sluice_fail(SLUICE_EINVAL, "name a command, as in 'sluice solve A.npy b.npy'");
    for (const struct command *const *command = commands; *command; command++) {
        if (!command_starts_with(*command, first))
            continue;
        if (second)
            return sluice_fail(SLUICE_EINVAL, "'%s %s' is not available", first, second);
        return sluice_fail(SLUICE_EINVAL, "'%s' needs a second word, as in 'sluice %s'", first,
                           (*command)->synopsis);
    }
    return sluice_fail(SLUICE_EINVAL, "there is no command '%s'", first);
}

/* Whoever takes --trace for a switch would otherwise lose the matrix that follows it. */
static sluice_status check_trace_name(const char *path)
{
    static const char *const endings[] = {".npy", ".mtx", ".csv", ".tsv", ".gz"};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++)
        if (strcmp(ending, endings[i]) == 0)
            return sluice_fail(SLUICE_EINVAL,
                               "--trace would write JSON over '%s', which is named like a matrix",
                               path);
    return SLUICE_OK;
}

sluice_status command_prepare(const struct command *command, const struct arguments *arguments,
                              struct request *request)
{
    if (!command)
        return explain_unknown(arguments);
    for (enum option option = 0; option < FIRST_COMMON_OPTION; option++)
        if (arguments->values[option] && !command_takes(command, option))
            return sluice_fail(SLUICE_EINVAL, "%s does not apply to 'sluice %s'",
                               option_name(option), command->synopsis);

    const char *const *operands = arguments->words + (command->group ? 2 : 1);
    if (operands[command->most_operands])
        return sluice_fail(SLUICE_EINVAL, "'%s' is one argument too many for 'sluice %s'",
                           operands[command->most_operands], command->synopsis);
    *request = (struct request){.operands = {operands[0], operands[1]}};

    const sluice_status status = check_trace_name(arguments->values[OPTION_TRACE]);
    return status || !command->prepare ? status : command->prepare(arguments, request);
}

const char *const type_letters[] = {"s", "d", "c", "z", NULL};

sluice_status command_take_matrix(const struct arguments *arguments, struct request *request)
{
    static const sluice_type types[] = {SLUICE_F32, SLUICE_F64, SLUICE_C64, SLUICE_C128};
    if (!arguments->values[OPTION_ORDER])
        return sluice_fail(SLUICE_EINVAL, "%s %s needs a size, as in '-n 8000'",
                           arguments->words[0], arguments->words[1]);
    int choice = 1;
    sluice_status status = option_choice(arguments, OPTION_TYPE, type_letters, &choice);
    request->type = types[choice];
    if (!status)
        status = option_number(arguments, OPTION_ORDER, 0, INT32_MAX, &request->order);
    return status;
}
