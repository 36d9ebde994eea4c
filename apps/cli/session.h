/* One run of a command: its flow, and what it says to the user. Only rank 0 speaks. */
#ifndef SLUICE_CLI_SESSION_H
#define SLUICE_CLI_SESSION_H

#include "options.h"
#include "progress.h"

#include <limits.h>
#include <sluice/flow.h>

enum { EXIT_MATHEMATICS = 1, EXIT_USAGE = 2, EXIT_RESOURCE = 3 };

/* The status of a failure of the mathematics that the command's own kernels find. */
#define STATUS_OVERFLOW SLUICE_EKERNEL

struct session {
    sluice_flow *flow;
    bool json, quiet;
    bool speaks;     /* this is rank 0 */
    bool has_failed; /* and has said so */
    bool has_told_of_spilling;
    int facts_seen;
    struct progress progress;
};

/* A session that can speak, but has no flow yet. */
struct session session_create(void);

struct flow_settings {
    /* A value that is cut short here is still too long for the flow, which says so. */
    char texts[SETTING_COUNT][PATH_MAX + 32];
    const char *list[SETTING_COUNT + 1];
};

/* The options that are a flow's settings, as a list within `settings`. */
const char *const *flow_settings_from(const struct arguments *arguments,
                                      struct flow_settings *settings);

/* Join the other ranks in a flow with the user's settings. */
sluice_status session_start(struct session *session, const struct arguments *arguments);

/* Report `status` if it is a failure, end the flow, and return every rank's exit status. */
int session_end(struct session *session, sluice_status status);

/* As session_end(), for a bad command line, in place of session_start(). */
int session_refuse(struct session *session, sluice_status status);

/*
 * Pass `status` on, and print its message if it is the session's first failure. Call it before
 * cleaning up, which may replace the message. After SLUICE_ENETWORK it ends the process.
 */
sluice_status session_check(struct session *session, sluice_status status);

/* Wait for the flow, and give every rank its first failure, or else any rank's `status`. */
sluice_status session_wait(struct session *session, sluice_status status);

/* Show the progress of the next tasks, whose costs on all ranks add up to `cost`. */
void session_phase(struct session *session, const char *label, double cost);

/* Take the progress bar down, and show the flow's new warnings and notices. */
void session_settle(struct session *session);

/* As session_settle(), but it also says if only other ranks spill. Collective, after a wait. */
sluice_status session_tell_of_spilling(struct session *session);

/* Write out what was printed on standard output. session_end() does so too. */
sluice_status flush_results(void);

/* A line on standard error. Advice is left out under --quiet; a warning about results is not. */
void session_advise(struct session *session, const char *format, ...) SLUICE_PRINTF(2, 3);
void session_warn(struct session *session, const char *format, ...) SLUICE_PRINTF(2, 3);

#endif
