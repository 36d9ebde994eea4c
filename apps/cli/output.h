/* Where the result of a command goes, and where its summary does. */
#ifndef SLUICE_CLI_OUTPUT_H
#define SLUICE_CLI_OUTPUT_H

#include "command.h"
#include "report.h"

bool is_standard_output(const char *path);

/* Whether writing `output` would destroy `input`, which may be "-". */
bool is_same_file(const char *output, const char *input);

/* Take -o, and refuse two operands that are both standard input. */
sluice_status output_prepare(const struct arguments *arguments, struct request *request);

/*
 * Fail if the output cannot be written, or is the file of one of the first `kept` operands.
 * A long run must not end at a bad path, nor wait for its input to find that out. Collective.
 */
sluice_status output_check(const struct session *session, const struct request *request, int kept);

/* Save `result` at `path`, and print the report. Collective. */
sluice_status output_write(struct session *session, const char *path, sluice_data *result,
                           bool is_vector, const struct report *report);

#endif
