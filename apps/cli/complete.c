#include "complete.h"

#include "command.h"

#include <stdio.h>
#include <string.h>

static void offer_value(const struct command *command, enum option option)
{
    const char *value = option_specs[option].value;
    if (strcmp(value, "FILE") == 0)
        puts("files");
    else if (strcmp(value, "DIR") == 0)
        puts("folders");
    else
        puts("words");
    if (command && option < FIRST_COMMON_OPTION && command->choices[option])
        for (const char *const *choice = command->choices[option]; *choice; choice++)
            puts(*choice);
}

static void offer_options(const struct command *command)
{
    puts("words");
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const struct option_spec spec = command_option(command, option);
        if (spec.letter && command_takes(command, option))
            printf("%s\t%s\n", spec.letter, spec.help);
        if (spec.name && command_takes(command, option))
            printf("%s\t%s\n", spec.name, spec.help);
    }
}

/* The first words of commands, or the second words of those in `group`. */
static void offer_commands(const char *group)
{
    puts("words");
    const char *last_group = "";
    for (const struct command *const *next = commands; *next; next++) {
        const struct command *command = *next;
        if (group ? command->group && command_starts_with(command, group) : !command->group) {
            printf("%s\t%s\n", command->name, command->summary);
            last_group = command->name;
        } else if (!group && strcmp(command->group, last_group) != 0) {
            last_group = command->group;
            puts(last_group);
        }
    }
}

static void offer_word(const struct command *command, const struct arguments *arguments)
{
    const int count = arguments->word_count;
    if (count < 2 && !(command && command->most_operands))
        offer_commands(arguments->words[0]);
    else if (command && command->operands_are_files &&
             count - (command->group ? 2 : 1) < command->most_operands)
        puts("files");
    else
        puts("words");
}

/* The option that `word` names in its first `length` letters, if it takes a value. */
static enum option option_with_value(const char *word, size_t length)
{
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const char *const names[] = {option_specs[option].letter, option_specs[option].name};
        for (int i = 0; i < 2 && option_specs[option].value; i++)
            if (names[i] && strlen(names[i]) == length && strncmp(word, names[i], length) == 0)
                return option;
    }
    return OPTION_COUNT;
}

void complete_print(int count, char *words[])
{
    if (count < 2) {
        offer_commands(NULL);
        return;
    }
    /* An option that still lacks its value fails, and leaves the words before it in place. */
    struct arguments arguments;
    char *last = words[count - 1];
    words[count - 1] = NULL;
    const bool is_unfinished = arguments_split(count - 1, words, &arguments) != SLUICE_OK;
    words[count - 1] = last;
    arguments_take_help_word(&arguments);
    const struct command *command = command_find(&arguments);

    const char *previous = words[count - 2];
    const bool is_option = last[0] == '-' && strcmp(previous, "--") != 0;
    enum option option = OPTION_COUNT;
    if (is_unfinished)
        option = option_with_value(previous, strlen(previous));
    else if (is_option && strchr(last, '='))
        option = option_with_value(last, strcspn(last, "="));

    if (arguments.program)
        printf("program %d\n", (int)(arguments.program - words));
    else if (option != OPTION_COUNT)
        offer_value(command, option);
    else if (is_option)
        offer_options(command);
    else if (command == &run_program_command || command == &probe_transports_command)
        printf("program %d\n", count - 1);
    else
        offer_word(command, &arguments);
}
