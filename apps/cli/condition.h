/* Whether a solution can be trusted. */
#ifndef SLUICE_CLI_CONDITION_H
#define SLUICE_CLI_CONDITION_H

#include "system.h"

/*
 * Fill in the report's condition, for a system that is solved and still has its factors. `norm` is
 * the 1-norm of the original A. Collective, and it waits.
 */
sluice_status condition_judge(struct session *session, struct system *system, double norm);

#endif
