/* The file of a trace, which gets its name only once it is whole. */
#ifndef SLUICE_FLOW_TRACE_FILE_H
#define SLUICE_FLOW_TRACE_FILE_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

/* All zeros is a closed one. */
struct trace_file {
    char *path;      /* with links followed; NULL if it is written in place, as a pipe is */
    char *draft;     /* its name meanwhile, where a file must have one */
    struct stat old; /* what `path` held at the start */
};

/* NULL, with errno set, if `path` cannot be written. Close `file` either way. */
FILE *trace_file_open(struct trace_file *file, const char *path);

/*
 * Put the flushed `events` in place. If another flow has put its trace there since the start, that
 * stays, and this one gets a number: trace.2.json. Returns false, with errno set, for a failure.
 */
bool trace_file_publish(const struct trace_file *file, FILE *events);

/* What was not published vanishes. */
void trace_file_close(struct trace_file *file);

#endif
