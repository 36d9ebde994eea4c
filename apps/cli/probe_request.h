/* What the options of `sluice probe` and of its subcommands ask for. */
#ifndef SLUICE_CLI_PROBE_REQUEST_H
#define SLUICE_CLI_PROBE_REQUEST_H

#include "options.h"

#include <sluice/probe.h>

struct probe_request {
    sluice_probe_spec spec;
    const char *profile, *csv, *html; /* the outputs; NULL where there is none */
    const char *reference;
    double tolerance;    /* as a share of 1 */
    const char *setting; /* an option or variable that narrows what is measured, or NULL */
    bool may_keep;
};

sluice_status probe_request_take(const struct arguments *arguments, struct probe_request *request);

#endif
