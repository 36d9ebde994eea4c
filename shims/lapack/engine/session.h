/* The process's one flow, which starts at the first call that needs it. One thread holds it. */
#ifndef SLUICE_SHIM_SESSION_H
#define SLUICE_SHIM_SESSION_H

#include <sluice/flow.h>
#include <stdbool.h>

/* False if another thread holds the session and `waits` is false, or if it has ended. */
bool session_enter(bool waits);
void session_leave(void);

/* Whether this process was forked from one that had a flow. */
bool session_is_forked(void);

/* NULL until it has started. */
sluice_flow *session_flow(void);

/* If it cannot, it says so, ends the session and gives NULL. */
sluice_flow *session_start(void);

/* Say why, and leave all later calls to the real library. */
void session_give_up(const char *cause);

#endif
