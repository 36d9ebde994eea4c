/* The text of --help. */
#ifndef SLUICE_CLI_HELP_H
#define SLUICE_CLI_HELP_H

#include "options.h"

/* The parts that the manual page shares. */
extern const char help_usage[], help_purpose[], help_variables[], help_statuses[];

/* Print help for the command or the group that the words name, or else for the whole program. */
void help_print(const struct arguments *arguments);

#endif
