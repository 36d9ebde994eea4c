#include "manual.h"

#include "command.h"
#include "help.h"

#include <sluice/version.h>
#include <stdio.h>
#include <string.h>

/* Roff would set hyphens and quotes in shapes that a shell does not take. */
static void print_escaped(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '-')
            fputs("\\-", stdout);
        else if (text[i] == '\'')
            fputs("\\(aq", stdout);
        else if (text[i] == '\\')
            fputs("\\e", stdout);
        else if (text[i] == '.' && i == 0)
            fputs("\\&.", stdout);
        else
            putchar(text[i]);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text, strlen(text));
    fputs(after, stdout);
}

/* Empty lines part paragraphs, and indented lines are examples, which keep their shape. */
static void print_text(const char *text)
{
    bool in_example = false;
    while (*text) {
        const size_t length = strcspn(text, "\n");
        if (in_example != (*text == ' '))
            puts(in_example ? ".EE" : ".EX");
        in_example = *text == ' ';
        if (length)
            print_escaped(text, length);
        puts(length ? "" : ".PP");
        text += length + (text[length] == '\n');
    }
    if (in_example)
        puts(".EE");
}

static void print_option(const struct command *command, enum option option)
{
    const struct option_spec spec = command_option(command, option);
    puts(".TP");
    if (spec.letter)
        print_between("\\fB", spec.letter, spec.name ? "\\fR, " : "\\fR");
    if (spec.name)
        print_between("\\fB", spec.name, "\\fR");
    if (spec.value)
        print_between(" \\fI", spec.value, "\\fR");
    print_between("\n", spec.help, "\n");
}

static void print_command(const struct command *command)
{
    print_between(".SS sluice ", command->synopsis, "\n");
    print_text(command->details);
    for (enum option option = 0; option < FIRST_COMMON_OPTION; option++)
        if (command_takes(command, option))
            print_option(command, option);
}

void manual_print(void)
{
    printf(".TH SLUICE 1 \"\" \"Sluice %s\" \"User Commands\"\n", sluice_version());
    puts(".nr HY 0\n.nh\n.ad l"); /* an option must not be hyphenated */
    puts(".SH NAME\nsluice \\- dense systems and transport on every core, GPU and node");
    print_between(".SH SYNOPSIS\n", help_usage, "\n.SH DESCRIPTION\n");
    print_text(help_purpose);
    for (const struct command *const *command = commands; *command; command++) {
        print_between(".TP 26\n\\fB", (*command)->synopsis, "\\fR\n");
        print_between("", (*command)->summary, "\n");
    }

    puts(".SH OPTIONS\nEvery command takes these.");
    print_text(help_variables);
    for (enum option option = FIRST_COMMON_OPTION; option < OPTION_COUNT; option++)
        print_option(NULL, option);

    puts(".SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH EXIT STATUS");
    print_text(help_statuses);
    puts(".SH SEE ALSO\n.BR mpirun (1)");
}
