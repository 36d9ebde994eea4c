/* All that rank 0 does with a profile: its files, its summary, and its verdict. */
#ifndef SLUICE_CLI_PROBE_REPORT_H
#define SLUICE_CLI_PROBE_REPORT_H

#include "probe_profile.h"
#include "probe_request.h"
#include "session.h"

struct probe_report {
    const struct probe_request *request;
    struct profile profile, reference;
    const char *text; /* of a profile that was just measured */
};

/* Read the reference and any `saved` profile, and check that every output can be written. */
sluice_status report_open(const struct session *session, struct probe_report *report,
                          const char *saved);

/* Write and print all that can be, and then fail if something could not, or if a check failed. */
sluice_status report_deliver(struct session *session, struct probe_report *report);

void report_close(struct probe_report *report);

#endif
