/* The manual page, made from the tables that --help reads. */
#ifndef SLUICE_CLI_MANUAL_H
#define SLUICE_CLI_MANUAL_H

/* Print sluice(1), in roff. */
void manual_print(void);

#endif
